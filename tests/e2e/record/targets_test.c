#include <unistd.h>

#include "profiler/capture/tracefs.h"
#include "profiler/perfdata/source.h"
#include "profiler/record/recorder.h"
#include "tests/support/shell.h"

#define RECORD "lprof record -e cpu-clock:u "
#define CALLS "lprof record -e syscalls:sys_enter_getppid "
#define CALLS_EACH 5 /* by each task of crowd */

/*
 * Each script has a busy bystander, and ends its jobs when it exits. `started` waits until sampling
 * has begun, and `named` until the latest job runs under the name given.
 */
#define SCRIPT                                                                                    \
	"set -e; trap 'kill $(jobs -p) 2>/dev/null || :' EXIT; "                                  \
	"started() { until [ -e perf.data ]; do ((SECONDS < 100)) || exit; sleep 0.01; done; }; " \
	"named() { until grep -qx $1 /proc/${2:-$!}/comm; do sleep 0.01; done; }; "               \
	"crowd busy bystander 100 >/dev/null 2>&1 & named bystander; "

TestSuite(live_record_target, .init = need_kernel_sampling, .timeout = 120);
TestSuite(live_record_tracepoint, .init = need_kernel_sampling, .timeout = 120);

static struct json_object *rows_by(const char *key)
{
	return json_at(sh_json("lprof report --format json --sort %s", key), "/events/0/rows");
}

static void assert_sampled(const char *present, const char *absent)
{
	struct json_object *rows = rows_by("comm");
	g_auto(GStrv) in = g_strsplit(present, " ", -1), out = g_strsplit(absent, " ", -1);

	for (char **name = in; *name; name++)
		cr_assert(json_row(rows, "comm", *name), "no %s in:\n%s", *name,
			  sh_ok("lprof report --sort comm"));
	for (char **name = out; *name; name++)
		cr_assert_null(json_row(rows, "comm", *name), "%s was sampled", *name);
}

static bool recorder_was_sampled(const char *options)
{
	const char *pid = sh_ok(SCRIPT "lprof record %s & wait $! && printf %%s $!", options);

	return json_row(rows_by("pid"), "pid", pid);
}

static void need_tracepoint(const char *name)
{
	g_autoptr(Tracefs) tracefs = tracefs_open(NULL);
	g_autoptr(Tracepoint) tracepoint = tracefs ? tracepoint_load(tracefs, name, NULL) : NULL;

	if (!tracepoint)
		cr_skip_test("this user has no tracepoint %s", name);
}

/* Too few for every task to have events of its own, so that whole CPUs are sampled instead. */
#define FEW_DESCRIPTORS "ulimit -n $((30 + 4 * $(getconf _NPROCESSORS_ONLN))); "

/* The target exits before its later child gets to work. */
static void record_family(const char *limit, const char *options)
{
	sh_ok(SCRIPT "rm -f perf.data child; "
		     "(crowd busy earlier 100 & echo $! >child; started; sleep 0.2; kill $!; "
		     " { sleep 0.3; exec crowd busy later 0.1; } & exec crowd busy itself 0.1) & "
		     "until [ -s child ]; do sleep 0.01; done; named earlier $(<child); %s" RECORD
		     "%s $!",
	      limit, options);
}

static void assert_whole_family(void)
{
	assert_sampled("itself earlier later", "bystander");
	cr_assert(json_row(
		json_at(sh_json("lprof report --format json --comms earlier"), "/events/0/rows"),
		"symbol", "busy_loop"));
}

Test(live_record_target, pid_covers_earlier_and_later_children)
{
	record_family("", "-p");
	assert_whole_family();
	record_family(FEW_DESCRIPTORS, "-p");
	assert_whole_family();
}

Test(live_record_target, no_inherit_keeps_to_the_process)
{
	record_family("", "--no-inherit -p");
	assert_sampled("itself", "earlier later bystander");
	record_family(FEW_DESCRIPTORS, "--no-inherit -p");
	assert_sampled("itself", "earlier later bystander");
}

Test(live_record_target, command_covers_its_children_and_nothing_else)
{
	sh_ok(SCRIPT RECORD "sh -c 'crowd busy child 0.1; exec crowd busy itself 0.1'");
	assert_sampled("child itself", "bystander");
}

Test(live_record_target, tid_is_one_thread_and_a_command_only_sets_the_duration)
{
	const char *tid =
		sh_ok(SCRIPT "locks dup -t 2 -d 100 >/dev/null & "
			     "until tid=$(grep -lx locks-dup /proc/$!/task/*/comm | tail -1); "
			     "do sleep 0.01; done; tid=$(cut -d/ -f5 <<<$tid); "
			     "lprof record -t $tid -- crowd busy command 0.2; echo $tid");
	struct json_object *rows = rows_by("tid");

	cr_assert_eq(json_object_array_length(rows), 1);
	cr_assert_eq(json_int(rows, "/0/tid"), atoi(tid));
}

Test(live_record_target, whole_system_is_all_but_lprof)
{
	cr_assert(!recorder_was_sampled("-F 20000 --duration 0.2"));
	assert_sampled("bystander", "");
}

Test(live_record_target, cpu_limits_the_system_or_a_process)
{
	if (sh("taskset -c 0 true && taskset -c 1 true").status)
		cr_skip_test("it takes CPUs 0 and 1");
	sh_ok(SCRIPT "taskset -pc 0 $!; taskset -c 1 crowd busy pinned 100 & named pinned; " RECORD
		     "-C 1 --duration 0.2");
	assert_sampled("pinned", "bystander");
	cr_assert_eq(json_object_array_length(rows_by("cpu")), 1);
	sh_ok(SCRIPT "taskset -pc 1 $!; rm perf.data; "
		     "(started; taskset -c 0 crowd busy elsewhere 0.1; "
		     " taskset -c 1 crowd busy pinned 0.1) & " RECORD "-C 1 -p $!");
	assert_sampled("pinned", "elsewhere bystander");
}

Test(live_record_target, offline_cpu_is_left_out)
{
	if (sh("taskset -c 1 unshare -m true").status)
		cr_skip_test("it takes CPU 1 and a mount namespace");
	sh_ok("echo 1 >online; unshare -m sh -c 'mount --bind online "
	      "/sys/devices/system/cpu/online "
	      "&& " RECORD "-a taskset -c 1 crowd busy x 0.1'");
	cr_assert_eq(json_object_array_length(rows_by("cpu")), 1);
	cr_assert_eq(json_int(rows_by("cpu"), "/0/cpu"), 1);
}

Test(live_record_target, cgroup_follows_tasks_in_and_out)
{
	g_autofree char *mount = cgroup_mount(NULL);
	g_autofree char *name = g_strdup_printf("/lprof-test-%d", getpid());
	g_autofree char *inner = g_strconcat(name, "/inner", NULL);

	if (!mount || sh("mkdir -p %s%s", mount, inner).status)
		cr_skip_test("this user may not make cgroups");
	if (strstr(sh(RECORD "-o probe -G %s true", name).err, "controller is not on")) {
		sh("rmdir %s%s %s%s", mount, inner, mount, name);
		cr_skip_test("the perf_event controller is not on below the root cgroup");
	}

	struct outcome outcome = sh(
		SCRIPT "top=%s; group=$top%s; "
		       "(echo $BASHPID >$group/inner/cgroup.procs; started; crowd busy brief 0.1; "
		       " echo $BASHPID >$top/cgroup.procs; exec crowd busy left 0.1) & job=$!; "
		       "crowd busy joined 100 & named joined; joined=$!; " RECORD
		       "--all-cgroups -G %s & started; echo $joined >$group/cgroup.procs; "
		       "wait $job; kill $joined $!; wait $!; wait $joined || :",
		mount, name, name);

	sh("rmdir %s%s %s%s", mount, inner, mount, name);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_sampled("brief joined", "left bystander");
	cr_assert(json_row(rows_by("cgroup"), "cgroup", name));
	cr_assert(json_row(rows_by("cgroup"), "cgroup", inner));
	assert_contains(sh_ok("lprof report --comms joined"), "busy_loop");
}

/*
 * The tasks make their calls only once sampling has begun, so every count is known. Returns how
 * many tasks were missed.
 */
static int assert_nobody_twice(const char *crowd, const char *prefix)
{
	int tasks = atoi(sh_ok(SCRIPT "rm -f perf.data out; started | crowd %s >out & "
				      "until [ -s out ]; do sleep 0.01; done; %s" CALLS
				      "-p $!; tail -1 out",
			       crowd, prefix));
	struct json_object *rows = rows_by("tid");
	int sampled = json_object_array_length(rows);

	cr_assert_gt(sampled, 4);
	for (int i = 0; i < sampled; i++)
		cr_assert_eq(json_int(json_object_array_get_idx(rows, i), "/samples"), CALLS_EACH);
	return tasks - sampled;
}

Test(live_record_target, fork_storm_during_the_attach_misses_and_doubles_nobody)
{
	need_tracepoint("syscalls:sys_enter_getppid");
	cr_assert_eq(assert_nobody_twice("storm", ""), 0);
	cr_assert_eq(assert_nobody_twice("storm", FEW_DESCRIPTORS), 0);
}

/* Without the right to watch whole CPUs, tasks end up with several copies of an event. */
#define NO_PERFMON                                                                  \
	"unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; " \
	"exec setpriv --bounding-set -perfmon,-sys_admin \"$@\"' - "

Test(live_record_target, fork_storm_doubles_nobody_without_privilege)
{
	if (sh(NO_PERFMON CALLS "true").status)
		cr_skip_test("it takes root to give up, and a kernel that then still traces system "
			     "calls");
	assert_nobody_twice("storm", NO_PERFMON);
}

/* As under a shell that has run sudo. */
Test(live_record_target, a_descendant_of_another_user_is_left_out_with_a_warning)
{
	const char *record = "setpriv --bounding-set -perfmon,-sys_admin,-sys_ptrace,-kill ";

	if (geteuid() || sh("%s" RECORD "true", record).status)
		cr_skip_test("it takes root to give up, and a kernel that then still samples");

	struct outcome outcome =
		sh(SCRIPT "%s sh -c 'setpriv --reuid 65534 sleep 100 & echo $! >child; "
			  "exec crowd busy itself 100' & named itself; child=$(<child); "
			  "trap 'kill $child $(jobs -p)' EXIT; named sleep $child; "
			  "! %s" RECORD "-p $!,$child true || exit 9; %s" RECORD
			  "-p $! --duration 0.3",
		   record, record, record);

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_contains(outcome.err, "no permission to sample task");
	assert_contains(outcome.err, "are left out");
	assert_sampled("itself", "sleep bystander");
}

Test(live_record_target, two_thousand_threads_raise_the_descriptor_limit)
{
	need_tracepoint("syscalls:sys_enter_getppid");
	cr_assert_eq(assert_nobody_twice("threads 2000", "ulimit -Sn 256; "), 0);
}

Test(live_record_target, thresholds_of_a_large_machine_keep_records_in_order)
{
	char *command[] = { "sh", "-c", "for i in 1 2 3 4; do crowd busy part 0.3 & done; wait",
			    NULL };
	g_auto(Target) target = { .command = command };
	g_auto(RecordOptions) options;

	record_options_init(&options);
	record_options_add_event(&options, "cpu-clock:u", NULL);
	options.cpus_per_thread = options.max_task_events = 1;
	options.ring_pages = 4;
	sh_ok("crowd busy bystander 0.5 >/dev/null 2>&1 &");
	cr_assert(target_check(&target, NULL));

	g_autoptr(Recorder) recorder = recorder_create(
		&options, &target, &(struct recorder_setup){ "perf.data", .signal_fd = -1 }, NULL);

	cr_assert(recorder);
	recorder_start(recorder);
	cr_assert(recorder_wait(recorder, NULL));
	cr_assert_eq(recorder_wait_command(recorder), 0);
	assert_sampled("part", "bystander");

	g_autoptr(Source) source =
		source_open("perf.data", &(struct source_options){ .ordered = true }, NULL);
	const struct record *records;

	while (source_read(source, &records, NULL) > 0)
		continue;
	cr_assert_gt(source_stats(source)->rounds, 2);
	cr_assert_eq(source_stats(source)->late_records, 0);
}

Test(live_record_tracepoint, globs_filters_and_periods_give_exact_counts)
{
	need_tracepoint("syscalls:sys_enter_write");
	sh_ok("lprof record -e 'syscalls:sys_enter_writ[e]' --filter 'count == 7' "
	      "-e 'syscalls:sys_*_getppid,syscalls:sys_exit_getppid' -e "
	      "syscalls:sys_exit_write/period=10/ "
	      "taskset -c 0 sh -c 'for i in $(seq 50 | cat); do printf 1234567; printf 1; done'");

	struct json_object *events = json_at(sh_json("lprof report --format json"), "/events");

	cr_assert_eq(json_int(json_row(events, "name", "syscalls:sys_enter_write"), "/samples"),
		     50);
	cr_assert_eq(json_int(json_row(events, "name", "syscalls:sys_exit_write"), "/samples"), 10);
	cr_assert_eq(json_int(json_row(events, "name", "syscalls:sys_exit_getppid"), "/samples"),
		     json_int(json_row(events, "name", "syscalls:sys_enter_getppid"), "/samples"));
	/* The kernel's version decides how the field is printed. */
	cr_assert_str_eq(sh_ok("lprof script | grep -cE 'count(=7|: 0x0*7)\\b'"), "50\n");
	assert_contains(sh("lprof record -e 'nothing:*' true").err, "no tracepoint matches");
	assert_contains(sh("lprof record -e sched_switch true").err, "mean sched:sched_switch?");
	assert_contains(sh("lprof record -e 'sched_*' true").err, "mean *:sched_*?");
	assert_contains(sh("lprof record -e syscalls:sys_enter_write --filter 'x > 1' true").err,
			"rejects the filter");
	need_program("perf");
	cr_assert_str_eq(sh_ok("perf script | grep -c sys_enter_write"), "50\n");
}

Test(live_record_tracepoint, own_activity_is_left_out_unless_asked_for)
{
	need_tracepoint("raw_syscalls:sys_enter");
	cr_assert(!recorder_was_sampled("-a -e raw_syscalls:sys_enter --exclude-perf sleep 0.15"));
	assert_sampled("sleep", "");
	cr_assert(recorder_was_sampled("-a -e raw_syscalls:sys_enter --include-self sleep 0.15"));
	assert_sampled("sleep lprof-drain", "");
}

Test(live_record_tracepoint, own_activity_is_left_out_in_a_pid_namespace)
{
	need_tracepoint("raw_syscalls:sys_enter");
	if (sh("unshare --pid --fork true").status)
		cr_skip_test("this user may not make a pid namespace");
	sh_ok("unshare --pid --fork lprof record -a -e raw_syscalls:sys_enter sleep 0.15");
	assert_sampled("sleep", "");
	cr_assert_null(json_row(rows_by("pid"), "pid", "1"));
}

Test(live_record_tracepoint, contention_keeps_its_callers_at_depth_2)
{
	need_tracepoint("lock:contention_begin");
	sh_ok("lprof record --depth 2 -e 'lock:contention_begin' locks all -d 0.3");

	struct json_object *report =
		sh_json("lprof report --lock-parent --locks all --format json");

	if (!json_int(report, "/samples"))
		cr_skip_test("no lock was contended; it takes two free CPUs");
	cr_assert_leq(json_int(report, "/events/0/cut_off") * 100, json_int(report, "/samples"));
	cr_assert_geq(json_int(report, "/events/0/lock_samples") * 10,
		      json_int(report, "/samples") * 9);
}
