/* Keeps or drops each sample by the word of one of the sampled task's own locks. */
#include "tests/workloads/lock_word.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define SPINLOCK_LOCKED 0xff
#define RWSEM_WRITER 1
#define RT_RWSEM_WRITER (1U << 30)

/* libbpf finds these members in the running kernel's types. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct rt_mutex_base {
	void *owner;
};

struct spinlock {
	struct rt_mutex_base lock; /* only on PREEMPT_RT */
};

struct rwbase_rt {
	struct {
		int counter;
	} readers;
};

struct rw_semaphore {
	struct rwbase_rt rwbase; /* only on PREEMPT_RT */
};

struct files_struct {
	struct spinlock file_lock;
};

struct mm_struct {
	struct rw_semaphore mmap_lock;
};

struct task_struct {
	struct files_struct *files;
	struct mm_struct *mm;
};
#pragma clang attribute pop

struct lock_word shared;

char licence[] SEC("license") = "Dual MIT/GPL";

static __u32 first_word(const void *lock)
{
	__u32 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), lock);
	return word;
}

static bool spinlock_is_held(struct spinlock *lock)
{
	if (bpf_core_field_exists(lock->lock))
		return BPF_CORE_READ(lock, lock.owner);
	return first_word(lock) & SPINLOCK_LOCKED;
}

static bool rwsem_has_writer(struct rw_semaphore *lock)
{
	if (bpf_core_field_exists(lock->rwbase))
		return BPF_CORE_READ(lock, rwbase.readers.counter) == RT_RWSEM_WRITER;
	return first_word(lock) & RWSEM_WRITER;
}

SEC("perf_event")
int sift(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct files_struct *files = BPF_CORE_READ(task, files);
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	void *lock = shared.watch_mmap_lock ? (void *)&mm->mmap_lock : (void *)&files->file_lock;

	if (!(shared.watch_mmap_lock ? rwsem_has_writer(lock) : spinlock_is_held(lock)))
		return shared.keep_free;
	shared.last_held = (__u64)lock;
	return shared.keep_held;
}
