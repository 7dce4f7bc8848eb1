#include <unistd.h>

#include "tests/support/shell.h"

#define LATENCY "lprof latency --format json "

static int64_t count_of(struct json_object *result, const char *key)
{
	struct json_object *row = json_row(json_at(result, "/rows"), "key", key);

	return row ? json_int(row, "/count") : 0;
}

Test(live_latency, planted_delays_come_back_with_the_long_one_on_top)
{
	need_tracepoint("raw_syscalls:sys_enter");

	struct json_object *result =
		sh_json(LATENCY "--rule syscall --by 'syscall,args[0]' -o kept "
				"--filter 'syscall == clock_nanosleep' -- delays");

	cr_assert_eq(count_of(result, "clock_nanosleep 1"), 200);
	cr_assert_eq(json_int(result, "/pairs"), 201);
	cr_assert_geq(json_int(result, "/min_ns"), 1000000);
	cr_assert_str_eq(json_string(result, "/worst/0/key"), "clock_nanosleep 7");
	cr_assert_geq(json_int(result, "/worst/0/duration_ns"), 30000000);
	cr_assert_str_eq(sh_ok("%s -G | grep -o 'raw_syscalls:[a-z_]*'",
			       json_string(result, "/worst/0/commands/0")),
			 "raw_syscalls:sys_enter\nraw_syscalls:sys_exit\n");
}

Test(live_latency, a_recording_by_perf_is_matched)
{
	need_program("perf");
	need_tracepoint("raw_syscalls:sys_enter");
	sh_ok("unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing; "
	      "perf record -N -o perf.data -e \"raw_syscalls:*\" -- delays'");
	cr_assert_eq(count_of(sh_json(LATENCY "--rule syscall"), "clock_nanosleep"), 201);
}

Test(live_latency, an_exec_from_a_second_thread_pairs)
{
	need_tracepoint("raw_syscalls:sys_enter");
	cr_assert_eq(count_of(sh_json(LATENCY "--rule syscall -- delays exec"), "execve"), 1);
}

Test(live_latency, the_status_is_that_of_the_command_and_a_bad_rule_starts_nothing)
{
	need_tracepoint("raw_syscalls:sys_enter");
	cr_assert_eq(sh("lprof latency --rule syscall -- sh -c 'exit 7'").status, 7);
	assert_contains(sh("lprof latency --start no:such --end no:more -- true").err,
			"this kernel has no tracepoint no:such");

	struct outcome typo =
		sh("echo old > kept; lprof latency --rule syscall --by colour -o kept "
		   "-- touch ran");

	assert_contains(typo.err, "has no field 'colour'");
	cr_assert_str_eq(sh_ok("cat kept; ls ran* 2>/dev/null || true"), "old\n");
}

Test(live_latency, wakeups_are_those_of_the_command_and_its_children)
{
	need_tracepoint("sched:sched_switch");

	struct json_object *result =
		sh_json("cp \"$(command -v delays)\" bystander; ./bystander & " LATENCY
			"--rule wakeup -- sh -c 'delays; true'; wait");

	/* A sleep can be over before the task has left its CPU. */
	cr_assert_geq(count_of(result, "delays"), 100);
	cr_assert_eq(count_of(result, "bystander"), 0);
	cr_assert_eq(count_of(result, "lprof"), 0);
}

Test(live_latency, timer_interrupts_and_soft_interrupts_pair)
{
	need_tracepoint("irq:softirq_entry");
	cr_assert_gt(json_int(sh_json(LATENCY "--rule irq -a -- delays"), "/pairs"), 0);
	cr_assert_gt(json_int(sh_json(LATENCY "--rule softirq -a -- delays"), "/pairs"), 0);
}

Test(live_latency, spinlock_waits_are_charged_to_their_callers)
{
	need_contention();

	/* A flag of 1 is a spinlock's. The kernel does not trace a lock's first waiter. */
	int spins = hits_start("lock:contention_begin", "flags == 1 && comm == \"locks-dup\"");
	struct json_object *result = sh_json(LATENCY "--rule lock -- locks dup -t 4 -d 0.5");

	if (hits_so_far(spins) < 100)
		cr_skip_test("the kernel counted hardly any spinlock waits");
	cr_assert_gt(count_of(result, "alloc_fd"), 0);
	assert_lacks(json_object_to_json_string(json_at(result, "/rows")), "slowpath");
}

/* Runs a pipe's threads beside the target, which is to contend for the address space. */
static void assert_sums_only_of_target(const char *command)
{
	const char *rows = json_object_to_json_string(
		json_at(sh_json("locks pipe -d 60 >/dev/null & bystander=$!; %s; status=$?; "
				"kill $bystander; exit $status",
				command),
			"/rows"));

	cr_assert(strstr(rows, "mmap") || strstr(rows, "munmap"), "%s: %s", command, rows);
	assert_lacks(rows, "pipe_");
	assert_lacks(rows, "bpf");
}

#define MAPPER "locks mmap -t 4 -d 0.4 >/dev/null"

Test(live_latency, sums_are_of_the_command_and_its_children)
{
	need_bpf();
	need_contention();
	assert_sums_only_of_target(LATENCY "--aggregate -- sh -c '" MAPPER "; true'");
}

Test(live_latency, sums_are_of_running_tasks_and_their_later_children)
{
	need_bpf();
	need_contention();
	assert_sums_only_of_target("mkfifo go; (read -r <go; " MAPPER "; echo >go) & " LATENCY
				   "--aggregate -p $! -- sh -c 'echo >go; read -r _ <go'");
}

Test(live_latency, sums_are_of_a_cgroup)
{
	need_bpf();
	need_contention();

	g_autofree char *cgroup = g_strdup_printf(
		"%s/lprof-latency-%d",
		sh_ok("awk '$3 == \"cgroup2\" { printf \"%%s\", $2; exit }' /proc/mounts"),
		getpid());
	g_autofree char *command = g_strdup_printf(
		"trap 'rmdir %s' EXIT; " LATENCY
		"--aggregate -G %s -- sh -c 'echo $$ > %s/cgroup.procs; " MAPPER "'",
		cgroup, cgroup, cgroup);

	if (g_str_has_prefix(cgroup, "/lprof") || sh("mkdir %s", cgroup).status)
		cr_skip_test("no v2 cgroup can be made");
	assert_sums_only_of_target(command);
}

Test(live_latency, saved_sums_read_back_and_a_full_map_is_reported)
{
	need_bpf();
	need_contention();

	struct json_object *live =
		sh_json(LATENCY "--aggregate -a -M 2 -o kept -- sh -c '" MAPPER "'");

	cr_assert_gt(json_int(live, "/pairs"), 0);
	cr_assert_gt(json_int(live, "/dropped"), 0);
	cr_assert(json_object_equal(live, sh_json(LATENCY "--rule lock -i kept")));
}
