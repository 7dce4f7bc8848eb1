#include "profiler/capture/perf_event.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* By value, for the kernel may write its own size into the attr. */
static int open_copy(struct perf_event_attr attr, pid_t pid, int cpu, int leader,
		     unsigned long flags)
{
	return syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_event_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
			     unsigned long flags)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	int fd = open_copy(*attr, pid, cpu, leader, flags), cause = errno;

	if (fd >= 0 || !generic || attr->config <= PERF_HW_EVENT_MASK || cpu < 0)
		return fd;

	/* Before Linux 6.6, arm64 refuses to be told the kind of core, and goes by the CPU. */
	struct perf_event_attr plain = *attr;

	plain.config &= PERF_HW_EVENT_MASK;
	fd = open_copy(plain, pid, cpu, leader, flags);
	if (fd < 0 && errno == ENOENT)
		errno = cause;
	return fd;
}

int perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	return perf_event_open_in_group(attr, pid, cpu, -1, flags);
}

struct perf_event_attr perf_event_dummy(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

bool perf_event_accepted_at(struct perf_event_attr attr, struct event_place place)
{
	attr.disabled = 1;

	int fd = perf_event_open(&attr, place.pid, place.cpu, place.flags);

	return fd >= 0 && !close(fd);
}

bool perf_event_accepted(struct perf_event_attr attr, pid_t pid, int cpu)
{
	return perf_event_accepted_at(attr, (struct event_place){ pid, cpu });
}

bool perf_event_has_pmu(void)
{
	struct perf_event_attr cycles = { .size = sizeof(struct perf_event_attr),
					  .exclude_kernel = 1 };

	for (int exclude = 0; exclude <= 1; exclude++) {
		cycles.exclude_guest = exclude;
		if (perf_event_accepted(cycles, 0, -1))
			return true;
	}
	return false;
}

int64_t kernel_setting(const char *name, int64_t fallback)
{
	g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, NULL);
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10)
							    : fallback;
}

static bool fail_permission(GError **error, const char *name, const struct perf_event_attr *attr,
			    pid_t pid, bool whole_cpu)
{
	int64_t paranoid = kernel_setting("perf_event_paranoid", 2);
	int needed = attr->type == PERF_TYPE_TRACEPOINT ? -1
		     : whole_cpu			? 0
		     : !attr->exclude_kernel		? 1
							: 2;

	/* Distributions add these levels, which CAP_PERFMON need not pass. */
	if (paranoid > 2 && geteuid())
		return fail(
			error,
			"no permission to sample anything: kernel.perf_event_paranoid is %" PRId64
			"; run as root, or 'sysctl kernel.perf_event_paranoid=1' (2 allows only "
			"user space, 0 the whole system)",
			paranoid);
	if (paranoid > needed && geteuid())
		return fail(error,
			    "no permission to sample %s%s: kernel.perf_event_paranoid is %" PRId64
			    "; %srun as root or with CAP_PERFMON, or "
			    "'sysctl kernel.perf_event_paranoid=%d'",
			    name, whole_cpu ? " on whole CPUs or cgroups" : "", paranoid,
			    needed == 0 ? "name a command or -p PID, " : "", needed);
	if (!whole_cpu && pid > 0 && perf_event_accepted(*attr, 0, -1))
		return fail(error,
			    "no permission to sample task %d; run as its owner, as root, or with "
			    "CAP_PERFMON",
			    pid);
	return fail(error,
		    "no permission to sample %s (kernel.perf_event_paranoid is %" PRId64
		    "); it takes CAP_PERFMON, and no seccomp filter or lockdown that forbids it",
		    name, paranoid);
}

static bool fail_descriptors(GError **error)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return fail(error,
		    "the limit of %ju open files is too low for these tasks, CPUs and events; "
		    "raise it with 'ulimit -n'",
		    (uintmax_t)limit.rlim_cur);
}

bool perf_event_fail_no_pmu(GError **error, const char *name)
{
	return fail(error,
		    "cannot sample %s: this machine has no PMU, like many virtual ones; "
		    "try -e cpu-clock",
		    name);
}

/* PMUs differ in whether they need exclude_guest or refuse it. */
static bool would_open(struct perf_event_attr attr, struct event_place place)
{
	attr.exclude_guest = 0;
	if (perf_event_accepted_at(attr, place))
		return true;
	attr.exclude_guest = 1;
	return perf_event_accepted_at(attr, place);
}

/* A PMU says no more than EINVAL, so the cause is found by leaving out one wish at a time. */
static bool fail_counter(GError **error, const char *name, const struct perf_event_attr *attr,
			 struct event_place place)
{
	struct event_place whole_cpu = { ANY_TASK, MAX(place.cpu, 0) };
	struct perf_event_attr all_levels = *attr, imprecise = *attr;
	struct perf_event_attr counting = {
		attr->type,
		attr->size,
		attr->config,
		.config1 = attr->config1,
		.config2 = attr->config2,
	};

	all_levels.exclude_user = all_levels.exclude_kernel = all_levels.exclude_hv = 0;
	all_levels.exclude_idle = all_levels.exclude_host = 0;
	imprecise.precise_ip = 0;
	if (place.pid != ANY_TASK && !would_open(all_levels, place) &&
	    would_open(all_levels, whole_cpu))
		return fail(error, "this CPU samples %s only on whole CPUs; record with -a%s", name,
			    attr->precise_ip ? ", or without :p" : "");
	if (would_open(all_levels, place))
		return fail(error,
			    "this CPU cannot keep %s to a part of the code; record as root, and "
			    "without :u, :k and the like",
			    name);
	if (attr->precise_ip && would_open(imprecise, place))
		return fail(error, "this CPU cannot sample %s that precisely; use :P for its best",
			    name);
	if (would_open(counting, place) || would_open(counting, whole_cpu))
		return fail(error,
			    "this machine can count %s but not sample it%s; 'lprof list' shows the "
			    "events that it can",
			    name, attr->freq ? "" : " at that period");
	if (perf_event_has_pmu() || attr->type > PERF_TYPE_RAW)
		return fail(error,
			    "this machine's PMU does not have %s; 'lprof list' shows its events",
			    name);
	return perf_event_fail_no_pmu(error, name);
}

bool perf_event_fail(GError **error, const char *name, const struct perf_event_attr *attr,
		     pid_t pid, int cpu, unsigned long flags)
{
	struct event_place place = { pid, cpu, flags };
	bool refused = errno == ENOENT || errno == EOPNOTSUPP || errno == EINVAL;
	struct perf_event_attr cgroups = perf_event_dummy();

	cgroups.cgroup = 1;
	if (errno == EACCES || errno == EPERM)
		return fail_permission(error, name, attr, pid,
				       pid == ANY_TASK || flags & PERF_FLAG_PID_CGROUP);
	if (errno == EMFILE)
		return fail_descriptors(error);
	if (errno == ENOSYS)
		return fail(error, "this kernel has no perf events; it needs CONFIG_PERF_EVENTS");
	if (errno == ENOENT && attr->type == PERF_TYPE_SOFTWARE)
		return fail(error, "this kernel does not have %s; 'lprof list' shows its events",
			    name);
	if (!refused)
		return fail_errno(error, "cannot sample %s on CPU %d", name, cpu);

	const char *cause = g_strerror(errno);

	if ((attr->cgroup || attr->sample_type & PERF_SAMPLE_CGROUP) &&
	    !perf_event_accepted(cgroups, 0, -1))
		return fail(error, "this kernel cannot tell a sample's cgroup, which came in Linux "
				   "5.7; leave out --all-cgroups");
	if (perf_event_accepted_at(*attr, place))
		return fail(
			error,
			"%s does not fit in its group: the events of a group must be of one PMU, "
			"which must have a counter for each; leave out the braces",
			name);
	if (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT)
		return fail_counter(error, name, attr, place);
	return fail(error, "cannot sample %s on CPU %d: %s", name, cpu, cause);
}
