/*
 * ftrace traces the tasks in set_ftrace_pid that are not in set_ftrace_notrace_pid, and everything
 * if the first is written empty. So lprof's own id is always in both. An id can only be removed by
 * emptying its list, so a task that leaves is added to the second list instead.
 */
#include "profiler/capture/ftrace/pid_filter.h"

#include "profiler/capture/self.h"
#include "profiler/capture/tasks.h"

/* A target that starts tasks without pause could keep the first scan going for ever. */
#define SCANS_MAX 16

struct ftrace_tasks {
	const struct tracefs *tracefs;
	struct target *target;
	pid_t command;
	GArray *self;			     /* pid_t */
	bool kernel_follows;		     /* new tasks, threads and processes alike */
	char *traced, *ignored, *tracing_on; /* files */
};

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static GArray *ids_create(void)
{
	return g_array_new(false, false, sizeof(pid_t));
}

static bool ids_contain(GArray *sorted, pid_t id)
{
	return g_array_binary_search(sorted, &id, compare_ids, NULL);
}

static bool is_alive(pid_t tid)
{
	struct task_stat stat;

	return task_stat_read(tid, &stat) && !stat.exited;
}

/* Those of @ids that are not in @sorted. Dead tasks are left out: their ids will be used again. */
static GArray *ids_without(const GArray *ids, GArray *sorted)
{
	GArray *rest = ids_create();

	for (unsigned int i = 0; i < ids->len; i++) {
		pid_t id = g_array_index(ids, pid_t, i);

		if (!ids_contain(sorted, id) && is_alive(id))
			g_array_append_val(rest, id);
	}
	return rest;
}

/* Sorted, as the kernel lists it. */
static GArray *read_list(const struct ftrace_tasks *tasks, const char *file)
{
	g_autofree char *text = tracefs_read(tasks->tracefs, file, NULL);
	GArray *ids = ids_create();

	task_ids_parse(text ?: "", ids);
	return ids;
}

/* In one write, since each waits for an RCU grace period. */
static bool extend_list(const struct ftrace_tasks *tasks, const char *file, const GArray *ids,
			GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < ids->len; i++)
		g_string_append_printf(text, "%d\n", g_array_index(ids, pid_t, i));
	return !ids->len || tracefs_append(tasks->tracefs, file, text->str, error);
}

/* Sorted, and without lprof. */
static GArray *wanted_ids(const struct ftrace_tasks *tasks)
{
	struct target *target = tasks->target;
	g_autoptr(GArray) named = target_tasks(target);
	GArray *ids = tasks->command ? task_threads(tasks->command) : ids_create();

	for (unsigned int i = 0; i < named->len; i++)
		g_array_append_val(ids, g_array_index(named, struct task, i).tid);
	for (unsigned int i = 0; i < target->cgroups->len; i++)
		cgroup_threads(target->cgroups->pdata[i], ids);
	for (unsigned int i = ids->len; i--;) {
		if (ids_contain(tasks->self, g_array_index(ids, pid_t, i)))
			g_array_remove_index_fast(ids, i);
	}
	g_array_sort(ids, compare_ids);
	return ids;
}

/* Returns how many of @wanted had to be added, or -1. */
static int add_missing(const struct ftrace_tasks *tasks, const GArray *wanted, GError **error)
{
	g_autoptr(GArray) traced = read_list(tasks, tasks->traced);
	g_autoptr(GArray) missing = ids_without(wanted, traced);

	return extend_list(tasks, tasks->traced, missing, error) ? (int)missing->len : -1;
}

/* A task born between a scan and the write that follows it is found by the next scan. */
static bool add_until_stable(const struct ftrace_tasks *tasks, GError **error)
{
	int added = 1;

	for (int scan = 0; added > 0 && scan < SCANS_MAX; scan++) {
		g_autoptr(GArray) wanted = wanted_ids(tasks);

		added = add_missing(tasks, wanted, error);
	}
	return added >= 0;
}

static bool add_command(const struct ftrace_tasks *tasks, GError **error)
{
	g_autoptr(GArray) ids = ids_create();
	pid_t id = self_global_child(tasks->tracefs, tasks->command, error);

	g_array_append_val(ids, id);
	return id > 0 && extend_list(tasks, tasks->traced, ids, error);
}

/* Only while tracing is off: the lists are empty for a moment. */
static bool fill_lists(const struct ftrace_tasks *tasks, GError **error)
{
	if (!tracefs_write(tasks->tracefs, tasks->traced, "", error) ||
	    !tracefs_write(tasks->tracefs, tasks->ignored, "", error) ||
	    !extend_list(tasks, tasks->ignored, tasks->self, error))
		return false;
	if (target_kind(tasks->target) == TARGET_SYSTEM)
		return true;
	if (!extend_list(tasks, tasks->traced, tasks->self, error))
		return false;
	return tasks->command ? add_command(tasks, error) : add_until_stable(tasks, error);
}

static bool check_namespace(const struct target *target, GError **error)
{
	enum target_kind kind = target_kind(target);

	if (kind == TARGET_SYSTEM || (kind == TARGET_COMMAND && !target->no_inherit) ||
	    !self_in_pid_namespace())
		return true;
	return fail(error, "ftrace knows tasks only by their ids outside this pid namespace; for "
			   "-p, -t, -G or --no-inherit, run lprof on the host");
}

struct ftrace_tasks *ftrace_tasks_create(const struct tracefs *tracefs, const char *prefix,
					 struct target *target, pid_t command, bool include_self,
					 GError **error)
{
	g_autoptr(FtraceTasks) tasks = g_new(struct ftrace_tasks, 1);
	g_autofree char *fork_option = g_strconcat(prefix, "options/function-fork", NULL);
	enum target_kind kind = target_kind(target);

	*tasks = (struct ftrace_tasks){
		.tracefs = tracefs,
		.target = target,
		.command = kind == TARGET_COMMAND ? command : 0,
		.kernel_follows = kind != TARGET_SYSTEM && !target->tids && !target->no_inherit,
		.traced = g_strconcat(prefix, "set_ftrace_pid", NULL),
		.ignored = g_strconcat(prefix, "set_ftrace_notrace_pid", NULL),
		.tracing_on = g_strconcat(prefix, "tracing_on", NULL),
	};
	if (!check_namespace(target, error))
		return NULL;
	tasks->self = include_self && kind == TARGET_SYSTEM ? ids_create()
							    : self_global_tids(tracefs, error);
	if (!tasks->self)
		return NULL;
	g_array_sort(tasks->self, compare_ids);
	if (!tracefs_write(tracefs, fork_option, tasks->kernel_follows ? "1" : "0", error) ||
	    !fill_lists(tasks, error))
		return NULL;
	return g_steal_pointer(&tasks);
}

void ftrace_tasks_destroy(struct ftrace_tasks *tasks)
{
	if (!tasks)
		return;
	g_clear_pointer(&tasks->self, g_array_unref);
	g_free(tasks->traced);
	g_free(tasks->ignored);
	g_free(tasks->tracing_on);
	g_free(tasks);
}

static bool any_in_both(const GArray *ids, GArray *sorted)
{
	for (unsigned int i = 0; i < ids->len; i++) {
		if (ids_contain(sorted, g_array_index(ids, pid_t, i)))
			return true;
	}
	return false;
}

static bool refill_lists(const struct ftrace_tasks *tasks, GError **error)
{
	g_autofree char *was = tracefs_read(tasks->tracefs, tasks->tracing_on, error);

	return was && tracefs_write(tasks->tracefs, tasks->tracing_on, "0", error) &&
	       fill_lists(tasks, error) &&
	       tracefs_write(tasks->tracefs, tasks->tracing_on, was, error);
}

bool ftrace_tasks_update(struct ftrace_tasks *tasks, GPtrArray *notes, GError **error)
{
	enum target_kind kind = target_kind(tasks->target);

	if (kind == TARGET_SYSTEM || (tasks->kernel_follows && kind != TARGET_CGROUPS))
		return true;

	/* In this order, a task that was born in between does not look as if it had left. */
	g_autoptr(GArray) traced = read_list(tasks, tasks->traced);
	g_autoptr(GArray) wanted = wanted_ids(tasks);
	g_autoptr(GArray) ignored = read_list(tasks, tasks->ignored);

	if (any_in_both(wanted, ignored)) {
		note_add(notes, "the trace has a short gap, where a task that had left came back");
		return refill_lists(tasks, error);
	}

	g_autoptr(GArray) outside = ids_without(traced, wanted);
	g_autoptr(GArray) leavers = ids_without(outside, ignored);

	return extend_list(tasks, tasks->ignored, leavers, error) &&
	       add_missing(tasks, wanted, error) >= 0;
}

bool ftrace_tasks_exited(struct ftrace_tasks *tasks)
{
	if (!target_exited(tasks->target))
		return false;

	/* The kernel knows of descendants that were born and orphaned since the scan. */
	g_autoptr(GArray) traced = read_list(tasks, tasks->traced);
	g_autoptr(GArray) alive = ids_without(traced, tasks->self);

	return !tasks->kernel_follows || !alive->len;
}
