#include "profiler/capture/bpf/target_filter.h"

#include <bpf/bpf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/capture/self.h"

static bool store_settings(const struct target_filter *filter, GError **error)
{
	return !bpf_map_update_elem(loader_map_fd(filter->loader, "settings"), &(uint32_t){ 0 },
				    &filter->settings, BPF_ANY) ||
	       fail_errno(error, "cannot set up the BPF program");
}

static bool find_namespace(struct filter_settings *settings, GError **error)
{
	struct stat status;

	if (!self_in_pid_namespace())
		return true;
	if (stat("/proc/self/ns/pid", &status))
		return fail_errno(error, "cannot find lprof's pid namespace");
	settings->namespace_dev = status.st_dev;
	settings->namespace_ino = status.st_ino;
	return true;
}

static bool add_seed(struct target_filter *filter, struct filter_seed seed, uint32_t follows,
		     GError **error)
{
	if (!bpf_map_update_elem(loader_map_fd(filter->loader, "seeds"), &seed, &follows, BPF_ANY))
		return true;
	return fail(error, "the target has over %d tasks; use -a or -G", FILTER_TASKS);
}

static bool add_tasks(struct target_filter *filter, struct target *target, GError **error)
{
	g_autoptr(GArray) tasks = target_tasks(target);

	for (unsigned int i = 0; i < tasks->len; i++) {
		const struct task *task = &g_array_index(tasks, struct task, i);
		bool whole = task->follow != FOLLOW_NOTHING;

		if (!add_seed(filter, (struct filter_seed){ whole ? task->pid : task->tid, whole },
			      task->follow == FOLLOW_ALL, error))
			return false;
	}
	return true;
}

/* BPF can ask only about v2. A v1 cgroup is taken as the threads in it, and those they start. */
static bool add_cgroup(struct target_filter *filter, const struct cgroup *cgroup, GError **error)
{
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));

	if (!cgroup->v1) {
		uint32_t index = filter->settings.cgroups++;

		if (index == FILTER_CGROUPS)
			return fail(error, "--aggregate takes %d cgroups; name one above them",
				    FILTER_CGROUPS);
		return !bpf_map_update_elem(loader_map_fd(filter->loader, "cgroups"), &index,
					    &cgroup->fd, BPF_ANY) ||
		       fail_errno(error, "cannot watch the cgroup %s", cgroup->path);
	}
	filter->settings.by_task = true;
	cgroup_threads(cgroup, tids);
	for (unsigned int i = 0; i < tids->len; i++) {
		if (!add_seed(filter, (struct filter_seed){ g_array_index(tids, pid_t, i) }, true,
			      error))
			return false;
	}
	return true;
}

static bool add_target(struct target_filter *filter, struct target *target, pid_t command,
		       GError **error)
{
	switch (target_kind(target)) {
	case TARGET_COMMAND:
		filter->settings.by_task = true;
		return add_seed(filter, (struct filter_seed){ command, true }, !target->no_inherit,
				error);
	case TARGET_TASKS:
		filter->settings.by_task = true;
		if (!store_settings(filter, error) || !add_tasks(filter, target, error))
			return false;
		/* For those that were started before their parent had been added. */
		return add_tasks(filter, target, error);
	case TARGET_CGROUPS:
		for (unsigned int i = 0; i < target->cgroups->len; i++) {
			if (!add_cgroup(filter, target->cgroups->pdata[i], error))
				return false;
		}
		return true;
	default:
		filter->settings.everyone = true;
		return true;
	}
}

bool target_filter_aim(struct target_filter *filter, struct target *target, pid_t command,
		       bool include_self, GError **error)
{
	filter->settings.self = include_self ? 0 : getpid();
	for (int cpu = 0; cpu < FILTER_CPUS; cpu++)
		filter->settings.cpus[cpu] = !target->cpu_list || cpus_contain(target->cpus, cpu);
	return find_namespace(&filter->settings, error) &&
	       add_target(filter, target, command, error) && store_settings(filter, error);
}

bool target_filter_enable(struct target_filter *filter, bool enabled, GError **error)
{
	filter->settings.enabled = enabled;
	return store_settings(filter, error);
}
