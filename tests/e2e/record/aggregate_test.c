#include <unistd.h>

#include "tests/support/shell.h"

#define FIXTURE "$ROOT/tests/fixtures/aggregate-v1.data"

static void need_counting(void)
{
	need_kernel_sampling();
	need_bpf();
	need_tracepoint("syscalls:sys_enter_write");
}

TestSuite(live_aggregate, .init = need_counting, .timeout = 120);

Test(live_aggregate, counts_each_hit_of_a_command_and_no_other)
{
	assert_contains(sh("count_a_command -g").err, "50,000 samples");
	cr_assert_str_eq(sh_ok("counts comm"), "dd 50000\n");
	cr_assert_str_eq(sh_ok("counts dso"), "libc.so.6 50000\n");
	cr_assert_lt(atoi(sh_ok("lprof script -G | wc -l")), 1000);
}

Test(live_aggregate, perf_reads_the_counts_as_periods)
{
	need_program("perf");
	sh_ok("count_a_command");
	assert_contains(sh_ok("perf report --stdio"), "Event count (approx.): 50000\n");
}

Test(live_aggregate, follows_a_running_process_into_its_children)
{
	sh_ok("count_a_running_process");
	cr_assert_str_eq(sh_ok("counts comm"), "dd 5000\n");
}

Test(live_aggregate, keeps_to_a_cgroup)
{
	g_autofree char *cgroup =
		g_strdup_printf("%s/lprof-count-%d", need_cgroup_mount(), getpid());

	need_root();
	sh_ok("mkdir %s && (count_a_cgroup %s); status=$?; rmdir %s; exit $status", cgroup, cgroup,
	      cgroup);
	cr_assert_str_eq(sh_ok("counts comm"), "dd 5000\n");
}

Test(live_aggregate, leaves_itself_out_of_the_system)
{
	const char *command = "lprof record --aggregate=10ms -e $writes -a %s --duration 0.1 & "
			      "wait $! && { counts pid | grep -c \"^$! \" || :; }";

	cr_assert_str_eq(sh_ok(command, ""), "0\n");
	cr_assert_str_eq(sh_ok(command, "--include-self"), "1\n");
}

Test(live_aggregate, counts_before_and_after_an_exec_stay_apart)
{
	sh_ok("count_across_an_exec");
	cr_assert_str_eq(sh_ok("counts comm"), "after 5\nbefore 3\n");
}

Test(live_aggregate, hides_nothing_from_another_tracer)
{
	sh_ok("count_beside_another_tracer");
	cr_assert_str_eq(sh_ok("counts comm"), "dd 1000\n");
}

Test(live_aggregate, counts_without_room_are_lost)
{
	struct outcome outcome = sh("lprof record --aggregate=1h -M 1 -e $writes -- "
				    "bash -c 'write_bytes 300; write_bytes 200'");
	struct json_object *report = sh_json("lprof report --format json");

	assert_contains(outcome.err, "larger -M");
	cr_assert_eq(json_int(report, "/samples"), 300);
	cr_assert_geq(json_int(report, "/lost"), 200);
}

Test(live_aggregate, events_are_counted_apart)
{
	sh_ok("lprof record --aggregate -e $writes,page-faults/period=1/ -- bash -c 'write_bytes "
	      "70'");

	struct json_object *events = json_at(sh_json("lprof report --format json"), "/events");

	cr_assert_eq(json_int(events, "/0/samples"), 70);
	cr_assert_gt(json_int(events, "/1/samples"), 100);
	cr_assert_eq(json_int(events, "/1/samples"), json_int(events, "/1/period"));
}

Test(live_aggregate, names_the_lock_parents_that_samples_do)
{
	need_two_cpus();

	const char *sampled = sh_ok("main_lock_parents");

	assert_contains(sampled, "alloc_fd");
	cr_assert_str_eq(sh_ok("main_lock_parents --aggregate"), sampled);
}

/* A clock would not do: some kernels give a late timer's sample all the periods that it missed. */
Test(live_aggregate, sums_the_periods_of_a_sampled_event)
{
	sh_ok("lprof record --aggregate -e page-faults -c 7 -- "
	      "dd if=/dev/zero of=/dev/null bs=1M count=1");

	struct json_object *event = json_at(sh_json("lprof report --format json"), "/events/0");

	cr_assert_gt(json_int(event, "/samples"), 1);
	cr_assert_eq(json_int(event, "/period"), json_int(event, "/samples") * 7);
}

Test(live_aggregate, top_shows_the_counts)
{
	assert_contains(
		sh_ok("lprof top --aggregate -e $writes -d 100 -- bash -c 'write_bytes 4321'"),
		"4,321 samples");
}

Test(live_aggregate, refuses_what_it_cannot_honour_before_the_command_runs)
{
	static const char *const cases[][2] = {
		{ "-e $writes --filter 'fd == 1'", "--filter" },
		{ "--call-graph dwarf", "--call-graph dwarf" },
		{ "-e $writes -c 10", "-c" },
		{ "-e $writes --all-user", "--all-user" },
		{ "--overwrite", "--overwrite" },
		{ "--aggregate=1ms", "10ms" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome =
			sh("lprof record --aggregate %s -- touch ran", cases[i][0]);

		cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
		assert_contains(outcome.err, cases[i][1]);
		cr_assert_str_empty(sh_ok("ls"));
	}
}

/* lprof record --aggregate=100ms -g -e syscalls:sys_enter_write,syscalls:sys_exit_write -- dd ...
 */
Test(aggregate, a_saved_weight_is_a_count)
{
	struct json_object *report = sh_json("lprof report --format json -i " FIXTURE);

	cr_assert_eq(json_int(report, "/samples"), 200000);
	cr_assert_eq(json_int(report, "/events/1/rows/0/samples"), 100000);
	cr_assert_str_eq(sh_ok("lprof export --format folded -i " FIXTURE " | cut -d ' ' -f 2"),
			 "100000\n");
	cr_assert_str_eq(sh_ok("lprof script -G -F period -i " FIXTURE
			       " | awk '{ sum += $1 } END { print sum }'"),
			 "200000\n");
}

Test(aggregate, what_needs_single_events_refuses_the_file_by_name)
{
	static const char *const commands[] = {
		"latency --start syscalls:sys_enter_write --end syscalls:sys_exit_write",
		"export --format ctf -o trace",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		struct outcome outcome = sh("lprof %s -i " FIXTURE, commands[i]);

		cr_assert_eq(outcome.status, 1);
		assert_contains(outcome.err, "aggregate-v1.data holds counts");
		cr_assert_str_empty(sh_ok("ls"));
	}
}
