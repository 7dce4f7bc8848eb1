#include "profiler/capture/task_tree.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "profiler/capture/ring.h"

#define TID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define RING_PAGES 64

/* Or an EXIT, which has the same fields. */
struct fork_record {
	struct perf_event_header header;
	uint32_t pid, ppid, tid, ptid;
	uint64_t time;
};

struct task_tree {
	/* By tid: 0 for an outsider, else 1 + enum follow. Only pages in use take memory. */
	_Atomic uint8_t *members;

	GMutex lock;
	GPtrArray *rings;
	GArray *forks; /* struct fork_record: read, but not yet applied */
	uint64_t newest;
	GHashTable *offspring; /* the tids of members that were seen to start, and not to exit */
	bool overflowed;
};

static bool open_ring(struct task_tree *tree, int cpu, GError **error)
{
	struct perf_event_attr attr = perf_event_dummy();

	attr.task = 1;

	struct ring *ring = ring_open(attr, ANY_TASK, cpu, RING_PAGES, error);

	if (ring)
		g_ptr_array_add(tree->rings, ring);
	return ring;
}

struct task_tree *task_tree_create(const GArray *cpus, GError **error)
{
	g_autoptr(TaskTree) tree = g_new0(struct task_tree, 1);

	tree->members = g_malloc0(TID_LIMIT);
	tree->rings = g_ptr_array_new_with_free_func((GDestroyNotify)ring_close);
	tree->forks = g_array_new(false, false, sizeof(struct fork_record));
	tree->offspring = g_hash_table_new(NULL, NULL);
	g_mutex_init(&tree->lock);

	for (unsigned int i = 0; i < cpus->len; i++) {
		if (!open_ring(tree, g_array_index(cpus, int, i), error))
			return NULL;
	}
	return g_steal_pointer(&tree);
}

void task_tree_destroy(struct task_tree *tree)
{
	g_mutex_clear(&tree->lock);
	g_hash_table_unref(tree->offspring);
	g_array_unref(tree->forks);
	g_ptr_array_unref(tree->rings);
	g_free((void *)tree->members);
	g_free(tree);
}

static uint8_t member_get(const struct task_tree *tree, uint32_t tid)
{
	return tid < TID_LIMIT ? atomic_load_explicit(&tree->members[tid], memory_order_relaxed)
			       : 0;
}

static void member_set(struct task_tree *tree, uint32_t tid, uint8_t value)
{
	if (tid < TID_LIMIT && member_get(tree, tid) != value)
		atomic_store_explicit(&tree->members[tid], value, memory_order_relaxed);
}

static void read_forks(struct task_tree *tree)
{
	for (unsigned int i = 0; i < tree->rings->len; i++) {
		struct ring *ring = tree->rings->pdata[i];
		struct fork_record record; /* a LOST is smaller */
		size_t size;

		ring_snapshot(ring);
		while ((size = ring_peek(ring))) {
			g_assert(size <= sizeof(record));
			ring_take(ring, &record, size);
			tree->overflowed |= record.header.type == PERF_RECORD_LOST;
			if (record.header.type != PERF_RECORD_LOST) {
				tree->newest = MAX(tree->newest, record.time);
				g_array_append_val(tree->forks, record);
			}
		}
		ring_release(ring);
	}
}

static int compare_times(const void *a, const void *b)
{
	const struct fork_record *x = a, *y = b;

	return (x->time > y->time) - (x->time < y->time);
}

static void apply_fork(struct task_tree *tree, const struct fork_record *fork, bool only_add)
{
	uint8_t parent = member_get(tree, fork->ptid);
	enum follow needed = fork->pid == fork->ppid ? FOLLOW_THREADS : FOLLOW_ALL;

	if (fork->header.type == PERF_RECORD_EXIT) { /* it stays a member, for its last samples */
		g_hash_table_remove(tree->offspring, GUINT_TO_POINTER(fork->tid));
	} else if (parent > needed) {
		member_set(tree, fork->tid, parent);
		g_hash_table_add(tree->offspring, GUINT_TO_POINTER(fork->tid));
	} else if (!only_add) { /* an outsider may be given a dead member's id */
		member_set(tree, fork->tid, 0);
	}
}

/*
 * One sweep may find a fork on a later ring but miss its parent's on an earlier one. A second
 * sweep finds every fork that led to those of the first.
 */
static void apply_forks(struct task_tree *tree, bool only_add)
{
	read_forks(tree);

	uint64_t certain = tree->newest;
	unsigned int done = 0;

	read_forks(tree);
	g_array_sort(tree->forks, compare_times);
	for (; done < tree->forks->len; done++) {
		const struct fork_record *fork =
			&g_array_index(tree->forks, struct fork_record, done);

		if (fork->time > certain)
			break;
		apply_fork(tree, fork, only_add);
	}
	g_array_remove_range(tree->forks, 0, done);
}

void task_tree_seed(struct task_tree *tree, const GArray *tasks)
{
	for (unsigned int i = 0; i < tasks->len; i++) {
		const struct task *task = &g_array_index(tasks, struct task, i);

		member_set(tree, task->tid, 1 + task->follow);
	}
	/* A listed task may be the child of one that left before it could be listed. */
	apply_forks(tree, true);
}

void task_tree_refresh(struct task_tree *tree)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->lock);

	apply_forks(tree, false);
}

bool task_tree_add_cpu(struct task_tree *tree, int cpu, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->lock);

	apply_forks(tree, false);
	for (unsigned int i = tree->rings->len; i--;) {
		if (((const struct ring *)tree->rings->pdata[i])->cpu == cpu)
			g_ptr_array_remove_index(tree->rings, i);
	}
	return open_ring(tree, cpu, error);
}

bool task_tree_has(const struct task_tree *tree, pid_t tid)
{
	return member_get(tree, tid);
}

bool task_tree_has_offspring(struct task_tree *tree)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->lock);
	GHashTableIter iter;

	apply_forks(tree, false);
	/* An id can go without an EXIT: a thread that calls execve() takes its leader's. */
	g_hash_table_iter_init(&iter, tree->offspring);
	for (void *tid; g_hash_table_iter_next(&iter, &tid, NULL);) {
		if (!kill(GPOINTER_TO_INT(tid), 0) || errno != ESRCH)
			return true;
	}
	return false;
}

bool task_tree_overflowed(struct task_tree *tree)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tree->lock);

	return tree->overflowed;
}
