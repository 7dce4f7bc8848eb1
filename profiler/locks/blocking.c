#include "profiler/locks/blocking.h"

#include <glib.h>
#include <stdbool.h>

/* The threads that can block each other. */
struct group {
	double held;
	double pressure; /* the spinning caused by a unit of holding that blocks all of them */
};

struct thread {
	int32_t pid, tid;
	double spinning, held;
	double pressure; /* its own part of the group's */
	struct group *group;
};

struct hold {
	struct thread *thread;
	uint64_t period;
	double *blame;
};

struct blocking {
	GHashTable *threads; /* by tid */
	GPtrArray *in_order; /* the same, so that sums do not depend on a hash */
	GArray *holds;
	GHashTable *users; /* instance -> the first thread that was seen at it */
	struct thread *first_user;
	bool several_processes, shares_instances;
};

struct blocking *blocking_create(void)
{
	struct blocking *blocking = g_new0(struct blocking, 1);

	blocking->threads = g_hash_table_new(NULL, NULL);
	blocking->in_order = g_ptr_array_new_with_free_func(g_free);
	blocking->holds = g_array_new(false, false, sizeof(struct hold));
	blocking->users = g_hash_table_new(NULL, NULL);
	return blocking;
}

void blocking_destroy(struct blocking *blocking)
{
	g_hash_table_unref(blocking->threads);
	g_ptr_array_unref(blocking->in_order);
	g_array_unref(blocking->holds);
	g_hash_table_unref(blocking->users);
	g_free(blocking);
}

static struct thread *thread_get(struct blocking *blocking, int32_t pid, int32_t tid)
{
	struct thread *thread = g_hash_table_lookup(blocking->threads, GINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_memdup2(&(struct thread){ pid, tid }, sizeof(*thread));
		g_hash_table_insert(blocking->threads, GINT_TO_POINTER(tid), thread);
		g_ptr_array_add(blocking->in_order, thread);
	}
	return thread;
}

void blocking_add_waiter(struct blocking *blocking, int32_t pid, int32_t tid, uint64_t instance,
			 uint64_t spinning_period)
{
	struct thread *thread = thread_get(blocking, pid, tid);

	thread->spinning += spinning_period;
	if (!instance)
		return;

	const struct thread *user =
		g_hash_table_lookup(blocking->users, GSIZE_TO_POINTER(instance));

	if (!user)
		g_hash_table_insert(blocking->users, GSIZE_TO_POINTER(instance), thread);
	blocking->shares_instances |= user && user->pid != pid;
	blocking->first_user = blocking->first_user ?: thread;
	blocking->several_processes |= blocking->first_user->pid != pid;
}

void blocking_add_holder(struct blocking *blocking, int32_t pid, int32_t tid, uint64_t period,
			 double *blame)
{
	struct thread *thread = thread_get(blocking, pid, tid);

	thread->held += period;
	g_array_append_vals(blocking->holds, &(struct hold){ thread, period, blame }, 1);
}

/* Where every process was seen at instances of its own, as with mmap_lock, each is a group. */
static void form_groups(const struct blocking *blocking, GHashTable *groups)
{
	bool by_process = blocking->several_processes && !blocking->shares_instances;

	for (unsigned int i = 0; i < blocking->in_order->len; i++) {
		struct thread *thread = blocking->in_order->pdata[i];
		void *key = GINT_TO_POINTER(by_process ? thread->pid : 0);

		if (!g_hash_table_contains(groups, key))
			g_hash_table_insert(groups, key, g_new0(struct group, 1));
		thread->group = g_hash_table_lookup(groups, key);
		thread->group->held += thread->held;
	}
}

/* Every CPU's idle task has the id 0, and so has any task of another pid namespace. */
static bool is_one_thread(const struct thread *thread)
{
	return thread->tid > 0;
}

void blocking_settle(struct blocking *blocking)
{
	g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	form_groups(blocking, groups);
	for (unsigned int i = 0; i < blocking->in_order->len; i++) {
		struct thread *thread = blocking->in_order->pdata[i];
		double others_held = thread->group->held - is_one_thread(thread) * thread->held;

		/* A holder cannot keep a thread waiting for longer than it holds. */
		if (thread->spinning)
			thread->pressure = thread->spinning / MAX(others_held, thread->spinning);
		thread->group->pressure += thread->pressure;
	}
	for (unsigned int i = 0; i < blocking->holds->len; i++) {
		const struct hold *hold = &g_array_index(blocking->holds, struct hold, i);
		const struct thread *thread = hold->thread;
		double pressure =
			thread->group->pressure - is_one_thread(thread) * thread->pressure;

		*hold->blame += hold->period * MAX(pressure, 0);
	}
}
