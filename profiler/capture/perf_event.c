#include "profiler/capture/perf_event.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* By value, for the kernel may write its own size into the attr. */
static int open_copy(struct perf_event_attr attr, pid_t pid, int cpu, unsigned long flags)
{
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	int fd = open_copy(*attr, pid, cpu, flags), cause = errno;

	if (fd >= 0 || !generic || attr->config <= PERF_HW_EVENT_MASK || cpu < 0)
		return fd;

	/* Before Linux 6.6, arm64 refuses to be told the kind of core, and goes by the CPU. */
	struct perf_event_attr plain = *attr;

	plain.config &= PERF_HW_EVENT_MASK;
	fd = open_copy(plain, pid, cpu, flags);
	if (fd < 0 && errno == ENOENT)
		errno = cause;
	return fd;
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

bool perf_event_accepted(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.disabled = 1;

	int fd = perf_event_open(&attr, pid, cpu, 0);

	return fd >= 0 && !close(fd);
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

bool perf_event_fail(GError **error, const char *name, const struct perf_event_attr *attr,
		     pid_t pid, int cpu, unsigned long flags)
{
	bool hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;

	if (errno == EACCES || errno == EPERM)
		return fail_permission(error, name, attr, pid,
				       pid == ANY_TASK || flags & PERF_FLAG_PID_CGROUP);
	if (errno == EMFILE)
		return fail_descriptors(error);
	if (errno == ENOSYS)
		return fail(error, "this kernel has no perf events; it needs CONFIG_PERF_EVENTS");
	if (hardware && attr->precise_ip && (errno == EOPNOTSUPP || errno == EINVAL))
		return fail(error, "this CPU cannot sample %s that precisely; use :P for its best",
			    name);
	if (hardware && (errno == ENOENT || errno == EOPNOTSUPP || errno == EINVAL))
		return fail(error,
			    "this machine cannot sample %s (a virtual one often has no PMU); "
			    "try -e cpu-clock",
			    name);
	return fail_errno(error, "cannot sample %s on CPU %d", name, cpu);
}
