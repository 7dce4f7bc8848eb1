#include "profiler/model/tasks.h"

#include <stdio.h>

/*
 * A task is still sampled after its EXIT record, while it frees its memory. That can outlast any
 * number of rounds, so the latest exits are kept instead, which bounds memory just as well.
 */
#define EXITS_KEPT 8192
#define RECENT 256

struct tasks {
	GHashTable *threads;   /* by tid; owns them */
	GHashTable *processes; /* by pid; each belongs to its threads */
	struct thread *recent[RECENT];
	int32_t exits[EXITS_KEPT];
	uint64_t exit_count;
	uint64_t maps_version;
};

struct tasks *tasks_create(void)
{
	struct tasks *tasks = g_new0(struct tasks, 1);

	tasks->threads = g_hash_table_new(NULL, NULL);
	tasks->processes = g_hash_table_new(NULL, NULL);
	return tasks;
}

static void thread_free(struct tasks *tasks, struct thread *thread)
{
	struct process *process = thread->process;

	tasks->recent[(uint32_t)thread->tid % RECENT] = NULL;
	g_free(thread);
	if (--process->threads)
		return;
	/* Its pid may have gone to a new process already. */
	if (g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(process->pid)) == process)
		g_hash_table_remove(tasks->processes, GINT_TO_POINTER(process->pid));
	maps_unref(process->maps);
	g_free(process);
}

static void free_each(gpointer tid G_GNUC_UNUSED, gpointer thread, gpointer tasks)
{
	thread_free(tasks, thread);
}

void tasks_destroy(struct tasks *tasks)
{
	g_hash_table_foreach(tasks->threads, free_each, tasks);
	g_hash_table_unref(tasks->threads);
	g_hash_table_unref(tasks->processes);
	g_free(tasks);
}

struct thread *tasks_find(const struct tasks *tasks, int32_t tid)
{
	struct thread *recent = tasks->recent[(uint32_t)tid % RECENT];

	if (recent && recent->tid == tid)
		return recent;
	return g_hash_table_lookup(tasks->threads, GINT_TO_POINTER(tid));
}

/* Replaces any thread that had this tid. */
static struct thread *thread_create(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct thread *old = tasks_find(tasks, tid);
	struct process *process = g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(pid));
	struct thread *thread = g_new(struct thread, 1);

	if (!process) {
		process = g_new0(struct process, 1);
		process->pid = pid;
		g_hash_table_insert(tasks->processes, GINT_TO_POINTER(pid), process);
	}
	process->threads++;
	*thread = (struct thread){ .tid = tid, .process = process };
	g_hash_table_insert(tasks->threads, GINT_TO_POINTER(tid), thread);
	if (old)
		thread_free(tasks, old);
	return thread;
}

struct thread *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct thread *thread = tasks_find(tasks, tid);

	if (!thread || (thread->process->pid != pid && pid != NO_TASK))
		thread = thread_create(tasks, pid, tid);
	return tasks->recent[(uint32_t)tid % RECENT] = thread;
}

void tasks_comm(struct tasks *tasks, const struct sideband *record)
{
	struct thread *thread = tasks_get(tasks, record->comm.pid, record->comm.tid);

	thread->comm = g_intern_string(record->comm.name);
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		maps_unref(g_steal_pointer(&thread->process->maps));
		/* A thread that calls execve() takes the id of its leader, which has just exited.
		 */
		thread->exited = false;
	}
}

void tasks_fork(struct tasks *tasks, const struct sideband *record)
{
	/* A tool describes a task that was there already this way, and then gives its mappings. */
	bool existed = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	struct thread *parent = tasks_find(tasks, record->task.ptid);
	bool new_process = record->task.pid == record->task.tid;
	const char *comm = NULL;
	struct maps *maps = NULL;

	if (parent && parent->process->pid == record->task.ppid && parent->tid) {
		comm = parent->comm;
		if (new_process && !existed)
			maps = maps_ref(parent->process->maps);
	}
	if (new_process && !existed)
		g_hash_table_remove(tasks->processes, GINT_TO_POINTER(record->task.pid));

	struct thread *child = thread_create(tasks, record->task.pid, record->task.tid);

	child->comm = comm;
	if (maps)
		child->process->maps = maps;
}

void tasks_exit(struct tasks *tasks, const struct sideband *record)
{
	int32_t *oldest = &tasks->exits[tasks->exit_count % EXITS_KEPT];
	struct thread *thread = tasks_find(tasks, *oldest);

	if (tasks->exit_count++ >= EXITS_KEPT && thread && thread->exited) {
		g_hash_table_remove(tasks->threads, GINT_TO_POINTER(*oldest));
		thread_free(tasks, thread);
	}
	*oldest = record->task.tid;
	tasks_get(tasks, record->task.pid, record->task.tid)->exited = true;
}

void tasks_map(struct tasks *tasks, int32_t pid, int32_t tid, const struct mapping *mapping)
{
	struct process *process = tasks_get(tasks, pid, tid)->process;

	process->maps = maps_insert(process->maps, mapping, ++tasks->maps_version);
}

const char *thread_comm(struct thread *thread)
{
	char name[16] = "swapper";

	if (thread->comm)
		return thread->comm;
	if (thread->tid)
		snprintf(name, sizeof(name), ":%d", thread->tid);
	return thread->comm = g_intern_string(name);
}
