#include "profiler/capture/target.h"

#include <unistd.h>

#include "profiler/capture/tasks.h"

/* A named thread, or a named process or a descendant of one. */
struct member {
	struct task task;
	uint64_t start_time;
};

void target_clear(struct target *target)
{
	g_clear_pointer(&target->pids, g_array_unref);
	g_clear_pointer(&target->tids, g_array_unref);
	g_clear_pointer(&target->cpu_list, g_array_unref);
	g_clear_pointer(&target->cgroup_names, g_ptr_array_unref);
	g_clear_pointer(&target->cpus, g_array_unref);
	g_clear_pointer(&target->cgroups, g_ptr_array_unref);
	g_clear_pointer(&target->known, g_hash_table_unref);
}

enum target_kind target_kind(const struct target *target)
{
	if (target->pids || target->tids)
		return TARGET_TASKS;
	if (target->cgroup_names)
		return TARGET_CGROUPS;
	if (target->all || target->cpu_list || !target->command)
		return TARGET_SYSTEM;
	return TARGET_COMMAND;
}

bool target_given(const struct target *target)
{
	return target_kind(target) != TARGET_SYSTEM || target->all || target->cpu_list;
}

static bool check_cpus(struct target *target, GError **error)
{
	g_autoptr(GArray) online = cpus_online(error);

	if (!online)
		return false;
	target->cpus = g_array_ref(target->cpu_list ?: online);
	for (unsigned int i = 0; i < target->cpus->len; i++) {
		int cpu = g_array_index(target->cpus, int, i);

		if (!cpus_contain(online, cpu)) {
			g_autofree char *list = cpus_format(online);

			return fail(error, "CPU %d is not online; choose from %s", cpu, list);
		}
	}
	return true;
}

static bool cgroup_covers(const struct cgroup *outer, const struct cgroup *inner)
{
	size_t length = strlen(outer->path);

	return !strncmp(outer->path, inner->path, length) &&
	       (!inner->path[length] || inner->path[length] == '/');
}

/* A task in two of the cgroups would be sampled twice, so only the outermost are kept. */
static void add_cgroup(GPtrArray *cgroups, struct cgroup *cgroup)
{
	for (unsigned int i = cgroups->len; i--;) {
		if (cgroup_covers(cgroups->pdata[i], cgroup)) {
			cgroup_close(cgroup);
			return;
		}
		if (cgroup_covers(cgroup, cgroups->pdata[i]))
			g_ptr_array_remove_index(cgroups, i);
	}
	g_ptr_array_add(cgroups, cgroup);
}

static bool check_cgroups(struct target *target, GError **error)
{
	target->cgroups = g_ptr_array_new_with_free_func((GDestroyNotify)cgroup_close);
	for (unsigned int i = 0; target->cgroup_names && i < target->cgroup_names->len; i++) {
		struct cgroup *cgroup = cgroup_open(target->cgroup_names->pdata[i], error);

		if (!cgroup)
			return false;
		add_cgroup(target->cgroups, cgroup);
	}
	return true;
}

static struct member *find_member(const struct target *target, pid_t id)
{
	return g_hash_table_lookup(target->known, GINT_TO_POINTER(id));
}

static void add_member(struct target *target, struct task task, uint64_t start_time)
{
	struct member member = { task, start_time };

	g_hash_table_insert(target->known, GINT_TO_POINTER(task.tid),
			    g_memdup2(&member, sizeof(member)));
}

static gboolean member_is_gone(void *id G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
	const struct member *member = value;
	struct task_stat stat;

	if (!task_stat_read(member->task.tid, &stat) || stat.start_time != member->start_time)
		return true;
	return stat.exited && (member->task.follow == FOLLOW_NOTHING || stat.threads <= 1);
}

static bool check_tasks(struct target *target, const GArray *ids, enum follow follow,
			GError **error)
{
	const char *noun = follow == FOLLOW_NOTHING ? "thread" : "process";

	for (unsigned int i = 0; ids && i < ids->len; i++) {
		pid_t id = g_array_index(ids, pid_t, i), pid = task_process(id);
		struct task_stat stat;

		if (!pid || !task_stat_read(id, &stat))
			return fail(error, "there is no %s %d; 'ps -eL' lists them", noun, id);
		if (pid == getpid())
			return fail(error, "%s %d is lprof itself", noun, id);
		if (pid != id && follow != FOLLOW_NOTHING)
			return fail(error, "%d is a thread of process %d; use -t %d or -p %d", id,
				    pid, id, pid);
		add_member(target, (struct task){ pid, id, follow }, stat.start_time);
		if (member_is_gone(NULL, find_member(target, id), NULL))
			return fail(error, "%s %d has already exited", noun, id);
	}
	return true;
}

bool target_check(struct target *target, GError **error)
{
	target->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (target_kind(target) == TARGET_TASKS && !task_ids_check(error))
		return false;
	/* Processes come second, so that one replaces its leader as a named thread. */
	return check_cpus(target, error) && check_cgroups(target, error) &&
	       check_tasks(target, target->tids, FOLLOW_NOTHING, error) &&
	       check_tasks(target, target->pids, target->no_inherit ? FOLLOW_THREADS : FOLLOW_ALL,
			   error);
}

static bool follows_all(const struct target *target, pid_t pid)
{
	const struct member *member = find_member(target, pid);

	return member && member->task.follow == FOLLOW_ALL;
}

/* From each process's parent: /proc's lists of children can skip entries while tasks exit. */
static void add_descendants(struct target *target)
{
	g_autoptr(GArray) pids = task_processes();
	g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct task_stat));
	pid_t self = getpid();

	for (unsigned int i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		struct task_stat stat;

		if (pid != self && !follows_all(target, pid) && task_stat_read(pid, &stat))
			g_array_append_val(others, stat);
	}
	/* Parents mostly have lower ids than their children, so this takes few passes. */
	for (bool grew = true; grew;) {
		grew = false;
		for (unsigned int i = 0; i < others->len; i++) {
			const struct task_stat *stat = &g_array_index(others, struct task_stat, i);

			if (follows_all(target, stat->parent) && !follows_all(target, stat->id)) {
				struct task task = { stat->id, stat->id, FOLLOW_ALL,
						     .descendant = true };

				add_member(target, task, stat->start_time);
				grew = true;
			}
		}
	}
}

static void add_threads(GArray *tasks, struct task process)
{
	g_autoptr(GArray) tids = task_threads(process.pid);
	struct task_stat leader;

	for (unsigned int i = 0; i < tids->len; i++) {
		struct task task = process;

		task.tid = g_array_index(tids, pid_t, i);
		/* Only a leader stays listed after it has exited. */
		if (task.tid != task.pid || (task_stat_read(task.pid, &leader) && !leader.exited))
			g_array_append_val(tasks, task);
	}
}

static int compare_tasks(const void *a, const void *b)
{
	return ((const struct task *)a)->tid - ((const struct task *)b)->tid;
}

GArray *target_tasks(struct target *target)
{
	GArray *tasks = g_array_new(false, false, sizeof(struct task));
	GHashTableIter iter;

	g_hash_table_foreach_remove(target->known, member_is_gone, NULL);
	if (target->pids && !target->no_inherit)
		add_descendants(target);

	g_hash_table_iter_init(&iter, target->known);
	for (void *value; g_hash_table_iter_next(&iter, NULL, &value);) {
		const struct member *member = value;
		const struct member *process = find_member(target, member->task.pid);

		if (member->task.follow != FOLLOW_NOTHING)
			add_threads(tasks, member->task);
		else if (!process || process->task.follow == FOLLOW_NOTHING)
			g_array_append_val(tasks, member->task);
	}
	g_array_sort(tasks, compare_tasks);
	return tasks;
}

bool target_exited(struct target *target)
{
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, target->known);
	for (void *member; g_hash_table_iter_next(&iter, NULL, &member);) {
		if (!member_is_gone(NULL, member, NULL))
			return false;
		g_hash_table_iter_remove(&iter);
	}
	return target_kind(target) == TARGET_TASKS;
}
