/* Sums the waits for sleeping locks by the task that owned the lock when the wait began. */
#include "profiler/capture/bpf/lock_sightings.bpf.h"
#include "profiler/capture/bpf/owner_counter_maps.h"

#include <bpf/bpf_core_read.h>

#define OWNER_FLAG_BITS 7
#define RWSEM_READER_OWNED 1
#define RWSEM_READER_SHIFT 8

/* Of the kernel's structures, just what is read. libbpf takes their layout from BTF. */
#define KERNEL __attribute__((preserve_access_index))

struct task_struct {
	unsigned int __state;
	int on_cpu, pid, tgid;
	char comm[OWNER_COMM_SIZE];
} KERNEL;

typedef struct {
	__s64 counter;
} atomic64_t;
typedef atomic64_t atomic_long_t;

struct mutex {
	atomic_long_t owner;
} KERNEL;

struct rw_semaphore {
	atomic_long_t count;
	atomic_long_t owner;
} KERNEL;

struct rt_mutex_base {
	struct task_struct *owner;
} KERNEL;

struct rwbase_rt {
	struct rt_mutex_base rtmutex;
} KERNEL;

/* From Linux 6.2. */
extern struct task_struct *bpf_task_from_pid(__s32 pid) __ksym __weak;
extern void bpf_task_release(struct task_struct *task) __ksym __weak;

const volatile bool with_stacks;

struct sleeper {
	__u64 task, lock;
};

struct open_wait {
	__u64 since_ns;
	__u64 spinning; /* on the spinlock inside, which may have the same address */
	struct owner_key key;
};

MAP(dropped, BPF_MAP_TYPE_ARRAY, __u32, __u64, 1);
/* Zeros, too many for the stack. */
MAP(blank, BPF_MAP_TYPE_ARRAY, __u32, struct open_wait, 1);
/* The loader sizes these two. */
MAP(sleepers, BPF_MAP_TYPE_HASH, struct sleeper, struct open_wait, 1);
MAP(sums, BPF_MAP_TYPE_HASH, struct owner_key, struct owner_sum, 1);

static __always_inline void count_dropped(void)
{
	__u64 *count = only_entry(&dropped);

	if (count)
		__sync_fetch_and_add(count, 1);
}

static __always_inline __u64 word_at(const void *address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

/* A task's address with flags in its low bits. On PREEMPT_RT every lock is built on an rt_mutex. */
static __always_inline __u64 owner_word(void *lock, __u32 flags)
{
	struct rt_mutex_base *rt_mutex = lock;
	struct rwbase_rt *rwbase = lock;
	struct rw_semaphore *rwsem = lock;
	struct mutex *mutex = lock;

	if (flags == WAIT_RT)
		return bpf_core_field_exists(rt_mutex->owner) ? word_at(&rt_mutex->owner) : 0;
	if (flags & WAIT_RT)
		return bpf_core_field_exists(rwbase->rtmutex) ? word_at(&rwbase->rtmutex.owner) : 0;
	if (flags & WAIT_MUTEX)
		return bpf_core_field_exists(mutex->owner) ? word_at(&mutex->owner) : 0;
	return bpf_core_field_exists(rwsem->owner) ? word_at(&rwsem->owner) : 0;
}

/* The mark of the readers stays on an rwsem when they have left, so their count must agree. */
static __always_inline bool has_readers(struct rw_semaphore *rwsem)
{
	return bpf_core_field_exists(rwsem->count) &&
	       (__s64)word_at(&rwsem->count) >> RWSEM_READER_SHIFT > 0;
}

static __always_inline void take_stack(struct owner_key *key)
{
	struct task_struct *task = bpf_task_from_pid(key->tid);

	if (!task)
		return;
	bpf_get_task_stack(task, key->stack, sizeof(key->stack), 0);
	bpf_task_release(task);
}

static __always_inline void forget_stack(struct owner_key *key)
{
	__builtin_memset(key->stack, 0, sizeof(key->stack));
}

static __always_inline void find_owner(struct owner_key *key, void *lock, __u32 flags)
{
	__u64 word = owner_word(lock, flags);
	struct task_struct *owner = (void *)(word & ~(__u64)OWNER_FLAG_BITS);

	/* An RT writer has the rt_mutex by now, and waits for the readers. */
	if (flags == (WAIT_RT | WAIT_WRITE)) {
		key->state = FOUND_READERS;
		return;
	}
	if (!(flags & (WAIT_MUTEX | WAIT_RT)) && word & RWSEM_READER_OWNED) {
		key->state = has_readers(lock) ? FOUND_READERS : FOUND_NOBODY;
		return;
	}
	if (!owner || (__u64)owner == bpf_get_current_task())
		return;
	key->pid = BPF_CORE_READ(owner, tgid);
	key->tid = BPF_CORE_READ(owner, pid);
	__builtin_memset(key->comm, 0, sizeof(key->comm));
	BPF_CORE_READ_STR_INTO(&key->comm, owner, comm);
	forget_stack(key);
	if (bpf_core_field_exists(owner->on_cpu) && BPF_CORE_READ_BITFIELD_PROBED(owner, on_cpu)) {
		key->state = FOUND_RUNNING;
		return;
	}
	key->state = BPF_CORE_READ(owner, __state) ? FOUND_ASLEEP : FOUND_PREEMPTED;
	if (with_stacks)
		take_stack(key);
	/* It may have woken meanwhile, and gone on to sleep elsewhere without the lock. */
	if ((owner_word(lock, flags) ^ word) & ~(__u64)OWNER_FLAG_BITS)
		forget_stack(key);
}

static __always_inline bool has_owner(__u32 flags)
{
	return flags & (WAIT_MUTEX | WAIT_RT) || flags == WAIT_READ || flags == WAIT_WRITE;
}

SEC("tp_btf/contention_begin")
int lprof_owner(__u64 *args)
{
	const struct filter_settings *set = only_entry(&settings);
	struct sleeper sleeper = { bpf_get_current_task(), args[0] };
	struct open_wait *wait, *zeros = only_entry(&blank);
	__u32 flags = args[1];

	if (flags == WAIT_SPIN) {
		wait = bpf_map_lookup_elem(&sleepers, &sleeper);
		if (wait)
			wait->spinning = true;
		return 0;
	}
	if (!has_owner(flags) || !set || !zeros || !set->enabled ||
	    !in_target(set, current_ids(set)))
		return 0;
	/* A mutex begins again whenever it turns from spinning to sleeping, or back. */
	wait = flags & WAIT_MUTEX ? bpf_map_lookup_elem(&sleepers, &sleeper) : NULL;
	if (wait) {
		if (wait->key.state != FOUND_ASLEEP)
			find_owner(&wait->key, (void *)sleeper.lock, flags);
		return 0;
	}
	bpf_map_update_elem(&sleepers, &sleeper, zeros, BPF_ANY);
	wait = bpf_map_lookup_elem(&sleepers, &sleeper);
	if (!wait) {
		count_dropped();
		return 0;
	}
	find_owner(&wait->key, (void *)sleeper.lock, flags);
	wait->key.waiter.address = sleeper.lock;
	wait->key.waiter.flags = flags;
	bpf_get_stack(args, wait->key.waiter.stack, sizeof(wait->key.waiter.stack), 0);
	wait->since_ns = bpf_ktime_get_ns();
	tell(&wait->key.waiter, wait->since_ns);
	return 0;
}

static __always_inline void add_wait(const struct owner_key *key, __u64 ns)
{
	struct owner_sum *sum, none = { 0 };

	sum = bpf_map_lookup_elem(&sums, key);
	if (!sum) {
		bpf_map_update_elem(&sums, key, &none, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&sums, key);
	}
	if (!sum) {
		count_dropped();
		return;
	}
	__sync_fetch_and_add(&sum->count, 1);
	__sync_fetch_and_add(&sum->total_ns, ns);
	/* The waiter has the lock now, which keeps others out unless all are readers. */
	if (ns > sum->max_ns)
		sum->max_ns = ns;
}

SEC("tp_btf/contention_end")
int lprof_owned(__u64 *args)
{
	struct sleeper sleeper = { bpf_get_current_task(), args[0] };
	struct open_wait *wait = bpf_map_lookup_elem(&sleepers, &sleeper);

	if (!wait)
		return 0;
	if (wait->spinning) {
		wait->spinning = false;
		return 0;
	}
	add_wait(&wait->key, bpf_ktime_get_ns() - wait->since_ns);
	bpf_map_delete_elem(&sleepers, &sleeper);
	return 0;
}
