/* Each sample is placed among the mappings and names of its own time. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

static const char *places(struct fake_recording *fake)
{
	fake_save(fake, "perf.data");
	return sh_ok("lprof script -G -F comm,dso | tr -s ' \\n' ' '");
}

Test(processes, fork_inherits_and_exec_forgets)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_comm(fake, 100, 100, "sh");
	fake_mmap(fake, 100, 0x1000, 0x1000, 0, "/a");
	fake_fork(fake, 100, 101, 101);
	fake_mmap(fake, 100, 0x1000, 0x1000, 0, "/b");
	fake_sample(fake, .stack = "0x1800", .pid = 101);
	fake_exec(fake, 101, "cat");
	fake_sample(fake, .stack = "0x1800", .pid = 101);
	fake_sample(fake, .stack = "0x1800", .pid = 100);
	cr_assert_str_eq(places(fake), " sh (/a) cat ([unknown]) sh (/b) ");
}

Test(processes, threads_share_mappings_and_outlive_their_leader)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_comm(fake, 100, 100, "main");
	fake_fork(fake, 100, 100, 101);
	fake_mmap(fake, 100, 0x1000, 0x1000, 0, "/a");
	fake_exit(fake, 100, 100);
	fake_comm(fake, 100, 101, "worker");
	fake_sample(fake, .stack = "0x1800", .tid = 101);
	cr_assert_str_eq(places(fake), " worker (/a) ");
}

Test(processes, reused_pid_has_nothing_of_the_old_process)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_comm(fake, 1, 1, "init");
	fake_comm(fake, 100, 100, "old");
	fake_mmap(fake, 100, 0x1000, 0x1000, 0, "/a");
	fake_exit(fake, 100, 100);
	fake_sample(fake, .stack = "0x1800");
	fake_fork(fake, 1, 100, 100);
	fake_sample(fake, .stack = "0x1800");
	cr_assert_str_eq(places(fake), " old (/a) init ([unknown]) ");
}

Test(processes, sample_that_is_written_before_its_mapping_finds_it)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "0x1800", .time = fake->time + 1000000);
	fake_round(fake);
	fake->time -= 500000;
	fake_mmap(fake, 100, 0x1000, 0x1000, 0, "/a");
	fake_round(fake);
	cr_assert_str_eq(places(fake), " :100 (/a) ");
}

Test(processes, hybrid_cycles_are_one_event)
{
	g_autoptr(FakeRecording) fake = fake_create();
	struct perf_event_attr attr = {
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
		.config = UINT64_C(4) << 32,
	};
	const struct event *core = fake_event_attr(fake, "cpu_core/cycles/P", attr);

	attr.config = UINT64_C(8) << 32;

	const struct event *atom = fake_event_attr(fake, "cpu_atom/cycles/P", attr);

	fake_sample(fake, .event = core, .stack = "f", .repeat = 2);
	fake_sample(fake, .event = atom, .stack = "f", .repeat = 3);
	fake_save(fake, "perf.data");

	struct json_object *events = json_at(sh_json("lprof report --format json"), "/events");

	cr_assert_eq(json_object_array_length(events), 1);
	cr_assert_str_eq(json_string(events, "/0/name"), "cycles:P");
	cr_assert_eq(json_int(events, "/0/rows/0/samples"), 5);
}

Test(processes, bpf_program_does_not_take_the_name_of_the_one_before_it)
{
	g_autoptr(FakeRecording) fake = fake_create();
	struct sideband program = {
		.type = PERF_RECORD_KSYMBOL,
		.ksymbol = { .start = 0xffffffffc0000000,
			     .length = 0x100,
			     .name = "bpf_prog_first" },
	};

	fake_sample(fake, .stack = "f");
	fake_sideband(fake, program);
	fake_sample(fake, .stack = "0xffffffffc0000010");
	program.ksymbol.name = "bpf_prog_second";
	fake_sideband(fake, program);
	fake_sample(fake, .stack = "0xffffffffc0000010");
	fake_save(fake, "perf.data");
	cr_assert_str_eq(sh_ok("lprof script -G -F sym"), "  f\n  bpf_prog_first\n  [unknown]\n");
}

Test(processes, file_that_shrinks_while_it_is_read_is_an_error_and_no_crash)
{
	struct outcome outcome = sh("churn_stream 5000 100 > perf.data; "
				    "lprof script | { read -r; : > perf.data; cat >/dev/null; }");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "truncated");
}

Test(processes, tasks_outside_the_pid_namespace_do_not_take_each_others_names)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_exec(fake, 0, "cat");
	fake_mmap(fake, 0, 0x1000, 0x1000, 0, "/bin/cat");
	fake_sample(fake, .stack = "0x1800", .idle = true);
	cr_assert_str_eq(places(fake), " swapper ([unknown]) ");
}

Test(processes, filter_that_cannot_match_says_why)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event_attr(fake, "cycles",
			(struct perf_event_attr){ .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
								 PERF_SAMPLE_TIME });
	fake_sample(fake, .stack = "f", .time = 7500000000);
	fake_save(fake, "perf.data");
	assert_contains(sh("lprof report --cpu 0").err, "--sample-cpu");
	assert_contains(sh("lprof report --time 0,2").err, "from 7.500000 to 7.500000");
	cr_assert_str_empty(sh("lprof report --time 7,8").err);
}
