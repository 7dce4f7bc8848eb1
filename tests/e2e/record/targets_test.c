#include <inttypes.h>
#include <unistd.h>

#include "profiler/perfdata/source.h"
#include "profiler/record/recorder.h"
#include "tests/support/shell.h"

#define RECORD "lprof record -e cpu-clock:u "
#define CALLS_EACH 5 /* by each task of crowd */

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
	const char *pid =
		sh_ok("start_bystander; lprof record %s & wait $! && printf %%s $!", options);

	return json_row(rows_by("pid"), "pid", pid);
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
	sh_ok("record_family " RECORD "-p");
	assert_whole_family();
	sh_ok("record_family few_descriptors " RECORD "-p");
	assert_whole_family();
}

Test(live_record_target, no_inherit_keeps_to_the_process)
{
	sh_ok("record_family " RECORD "--no-inherit -p");
	assert_sampled("itself", "earlier later bystander");
	sh_ok("record_family few_descriptors " RECORD "--no-inherit -p");
	assert_sampled("itself", "earlier later bystander");
}

Test(live_record_target, command_covers_its_children_and_nothing_else)
{
	sh_ok("start_bystander; " RECORD
	      "sh -c 'crowd busy child 0.1; exec crowd busy itself 0.1'");
	assert_sampled("child itself", "bystander");
}

Test(live_record_target, tid_is_one_thread_and_a_command_only_sets_the_duration)
{
	const char *tid = sh_ok("record_one_thread");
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
	need_two_cpus();
	sh_ok("start_bystander; taskset -pc 0 $!; taskset -c 1 crowd busy pinned 100 & await_name "
	      "pinned; " RECORD "-C 1 --duration 0.2");
	assert_sampled("pinned", "bystander");
	cr_assert_eq(json_object_array_length(rows_by("cpu")), 1);
	sh_ok("record_a_process_on_cpu_1");
	assert_sampled("pinned", "elsewhere bystander");
}

Test(live_record_target, offline_cpu_is_left_out)
{
	need_two_cpus();
	need_mount_namespace();
	sh_ok("echo 1 >online; unshare -m sh -c 'mount --bind online "
	      "/sys/devices/system/cpu/online "
	      "&& " RECORD "-a taskset -c 1 crowd busy x 0.1'");
	cr_assert_eq(json_object_array_length(rows_by("cpu")), 1);
	cr_assert_eq(json_int(rows_by("cpu"), "/0/cpu"), 1);
}

Test(live_record_target, cgroup_follows_tasks_in_and_out)
{
	const char *mount = need_cgroup_mount();
	g_autofree char *name = g_strdup_printf("/lprof-test-%d", getpid());
	g_autofree char *inner = g_strconcat(name, "/inner", NULL);
	g_autofree char *path = g_strconcat(mount, name, NULL);
	g_autofree char *clean_up = g_strdup_printf("rmdir %s/inner %s", path, path);

	if (sh("mkdir -p %s/inner", path).status)
		cr_skip_test("this user may not make cgroups");
	need_cgroup_sampling(path, clean_up);

	struct outcome outcome = sh("record_cgroup %s %s", mount, name);

	sh("%s", clean_up);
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
static int assert_nobody_twice(const char *crowd, const char *wrapper)
{
	int tasks = atoi(sh_ok("record_crowd '%s' %s", crowd, wrapper));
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
	cr_assert_eq(assert_nobody_twice("storm", "few_descriptors"), 0);
}

Test(live_record_target, fork_storm_doubles_nobody_without_privilege)
{
	need_program("perf");
	if (sh("without_perfmon perf record -N -e syscalls:sys_enter_getppid true").status)
		cr_skip_test("it takes root to give up, and a kernel that then still traces system "
			     "calls");
	assert_nobody_twice("storm", "without_perfmon");
}

/* As under a shell that has run sudo. */
Test(live_record_target, a_descendant_of_another_user_is_left_out_with_a_warning)
{
	need_program("perf");
	if (geteuid() ||
	    sh("with_own_tasks_only perf record -N -o probe -e cpu-clock:u true").status)
		cr_skip_test("it takes root to give up, and a kernel that then still samples");

	struct outcome outcome = sh("record_parent_of_another_users_task");

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_contains(outcome.err, "no permission to sample task");
	assert_contains(outcome.err, "are left out");
	assert_sampled("itself", "sleep bystander");
}

Test(live_record_target, two_thousand_threads_raise_the_descriptor_limit)
{
	need_tracepoint("syscalls:sys_enter_getppid");
	cr_assert_eq(assert_nobody_twice("threads 2000", "prlimit --nofile=256:"), 0);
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

	/* Linux 5.10 may sample the first hit of each of the three tasks twice. */
	bool old = strverscmp(sh_ok("uname -r"), "6.1") < 0;
	int64_t writes = json_int(json_row(events, "name", "syscalls:sys_exit_write"), "/samples");

	cr_assert(writes >= 10 && writes <= (old ? 16 : 10), "%" PRId64 " samples", writes);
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
	need_contention();

	int waits = hits_start("lock:contention_begin", "comm ~ \"locks-*\"");

	sh_ok("lprof record --depth 2 -e 'lock:contention_begin' locks all -d 0.3");
	if (!hits_so_far(waits))
		cr_skip_test("the kernel counted no contention");

	struct json_object *report =
		sh_json("lprof report --lock-parent --locks all --format json");

	cr_assert_gt(json_int(report, "/samples"), 0);
	cr_assert_leq(json_int(report, "/events/0/cut_off") * 100, json_int(report, "/samples"));
	cr_assert_geq(json_int(report, "/events/0/lock_samples") * 10,
		      json_int(report, "/samples") * 9);
}
