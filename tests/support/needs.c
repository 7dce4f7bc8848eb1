#include "tests/support/needs.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/shell.h"

void need_program(const char *name)
{
	if (sh("command -v %s", name).status)
		cr_skip_test("%s is not installed", name);
}

void need_shared(void)
{
	if (sh("test -d \"$SHARED/kernels\"").status)
		cr_skip_test("there is no ../shared folder of outside recordings");
}

static int open_event(struct perf_event_attr attr, int pid, int cpu, unsigned long flags)
{
	attr.size = sizeof(attr);
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

/* Closes what a probe has opened. */
static bool opened(int fd)
{
	return fd >= 0 && !close(fd);
}

static const struct perf_event_attr cpu_clock = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_CPU_CLOCK };

void need_kernel_sampling(void)
{
	if (!opened(open_event(cpu_clock, -1, 0, 0)))
		cr_skip_test("this user may not sample the kernel system-wide");
}

void need_two_cpus(void)
{
	if (sh("taskset -c 0 true && taskset -c 1 true").status)
		cr_skip_test("it takes CPUs 0 and 1");
}

void need_root(void)
{
	if (geteuid())
		cr_skip_test("it takes root");
}

void need_mount_namespace(void)
{
	if (sh("unshare -m true").status)
		cr_skip_test("this user may not make a mount namespace");
}

const char *need_tracefs(void)
{
	static char path[64];

	if (*path)
		return path;
	if (!access("/sys/kernel/tracing/events", R_OK))
		return "/sys/kernel/tracing";

	int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		cr_skip_test("this user may not use tracefs");
	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", getpid(),
		 syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0));
	close(context);
	return path;
}

static struct perf_event_attr tracepoint_attr(const char *name)
{
	g_autofree char *folder = g_strdelimit(g_strdup(name), ":", '/');
	g_autofree char *path = g_build_filename(need_tracefs(), "events", folder, "id", NULL);
	g_autofree char *id = NULL;

	if (!g_file_get_contents(path, &id, NULL, NULL))
		cr_skip_test("this kernel has no tracepoint %s", name);
	return (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
					 .config = g_ascii_strtoull(id, NULL, 10) };
}

void need_tracepoint(const char *name)
{
	need_kernel_sampling();
	tracepoint_attr(name);
}

void need_bpf(void)
{
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_HASH, .key_size = 4, .value_size = 4, .max_entries = 1
	};

	if (!opened(syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof(attr))))
		cr_skip_test("this user may not use BPF, or the kernel has none");
}

void need_lock_names(void)
{
	need_kernel_sampling();
	need_bpf();
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		cr_skip_test("the kernel has no BTF");
}

void need_contention(void)
{
	need_tracepoint("lock:contention_begin");
	need_two_cpus();
}

const char *need_cgroup_mount(void)
{
	const char *mount = sh("{ findmnt -no TARGET -t cgroup -O perf_event; "
			       "findmnt -no TARGET -t cgroup2; } | head -n 1 | tr -d '\\n'")
				    .out;

	if (!*mount)
		cr_skip_test("no cgroup hierarchy is mounted");
	return mount;
}

void need_cgroup_sampling(const char *path, const char *clean_up)
{
	int cgroup = open(path, O_RDONLY | O_CLOEXEC);
	bool can_sample = opened(open_event(cpu_clock, cgroup, 0, PERF_FLAG_PID_CGROUP));

	cr_assert(opened(cgroup), "there is no %s", path);
	if (!can_sample) {
		sh("%s", clean_up);
		cr_skip_test("the perf_event controller is not on below the root cgroup");
	}
}

int hits_start(const char *tracepoint, const char *filter)
{
	struct perf_event_attr attr = tracepoint_attr(tracepoint);

	attr.inherit = true;

	int fd = open_event(attr, 0, -1, 0);

	cr_assert(fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter), "cannot count %s: %s",
		  tracepoint, g_strerror(errno));
	return fd;
}

uint64_t hits_so_far(int fd)
{
	uint64_t count = 0;

	cr_assert_eq(read(fd, &count, sizeof(count)), sizeof(count));
	return count;
}
