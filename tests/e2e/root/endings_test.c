/* However a recording ends, nothing is lost and no bad run passes for a good one. */
#include <signal.h>

#include "tests/support/shell.h"

TestSuite(endings, .init = need_kernel_sampling);

Test(endings, recorders_that_share_a_folder_keep_every_run)
{
	cr_assert_str_eq(
		sh_ok("record_at_once && ls -A runs | tr -d '\\n' | sed 's/run-00//g; s/.data//g'"),
		"123456789");
}

Test(endings, a_run_whose_target_exits_is_set_aside)
{
	struct outcome outcome = sh("end_target_in_second_run");

	cr_assert_eq(outcome.status, 1, "%s", outcome.err);
	assert_contains(outcome.err, "the target exited during run 2 of 3");
	cr_assert_str_eq(sh_ok("ls -A runs"), "run-001.data\nrun-002.data.old\n");
}

Test(endings, a_run_whose_recorder_was_killed_is_left_out_but_can_be_read)
{
	sh_ok("kill_recorder_in_second_run");
	cr_assert_eq(json_int(sh_json("lprof report -i runs --format json"), "/recordings"), 1);
	assert_contains(sh("lprof diff runs runs").err, "runs/run-002.data is left out");
	assert_lacks(sh("lprof report -i runs/run-002.data").err, "left out");
}

Test(endings, a_signal_cuts_the_reading_of_symbols_short_and_the_file_is_whole)
{
	assert_contains(sh("signal_while_reading_symbols").err, "a signal came while symbols");
	cr_assert(json_object_get_boolean(
		json_at(sh_json("lprof report --sort comm --format json"), "/complete")));
}

Test(endings, every_signal_that_asks_for_an_end_leaves_a_finished_file)
{
	static const char *const cases[] = {
		"INT record",	    "HUP record --overwrite",
		"QUIT record",	    "USR1 record -z",
		"ALRM locks",	    "XCPU record",
		"USR2,TERM record",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		sh_ok("signal_recorder %s", cases[i]);
		cr_assert(json_object_get_boolean(json_at(
				  sh_json("lprof report --sort comm --format json"), "/complete")),
			  "%s", cases[i]);
	}
}

Test(endings, a_signal_ends_a_recorder_whose_pipe_nobody_reads)
{
	struct outcome outcome = sh("signal_when_stalled record -e cpu-clock -o -");

	cr_assert_eq(outcome.status, 1, "%s", outcome.err);
	assert_contains(outcome.err, "still busy or blocked 10 s after the signal");
}

Test(endings, a_signal_ends_a_live_command_that_waits_to_print)
{
	struct outcome outcome = sh("signal_when_stalled locks -e cpu-clock --duration 0.1");

	cr_assert_eq(outcome.status, 128 + SIGTERM, "%s", outcome.err);
}

Test(endings, a_fifo_in_place_of_the_next_file_ends_the_recording_with_the_cause)
{
	struct outcome outcome = sh("switch_into_fifo");

	cr_assert_eq(outcome.status, 1, "%s", outcome.err);
	assert_contains(outcome.err, "perf.data is not a regular file");
	cr_assert(json_object_get_boolean(
		json_at(sh_json("lprof report -i moved --sort comm --format json"), "/complete")));
}

Test(endings, without_proc_the_messages_say_so)
{
	static const char *const commands[] = { "record -e cpu-clock true",
						"record -p 1",
						"record -G /",
						"record -e cpu-clock -a true",
						"latency --rule syscall true",
						"ftrace true",
						"list tracepoint" };

	need_mount_namespace();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		assert_contains(sh("without_proc lprof %s", commands[i]).err,
				"/proc is not mounted");
}
