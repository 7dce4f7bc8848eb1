#include "tests/support/shell.h"

static void need_writes(void)
{
	need_kernel_sampling();
	need_tracepoint("syscalls:sys_enter_write");
}

TestSuite(live_switch, .init = need_writes, .timeout = 120);

static void assert_no_event_falls_between_files(const char *options)
{
	const char *counts = sh_ok("switch_under_a_writer %s", options);
	g_auto(GStrv) files = g_strsplit(sh_ok("echo -n out/*"), " ", 0);

	cr_assert_eq(g_strv_length(files), 4);
	cr_assert_str_eq(sh_ok("rows comm out | grep '^dd '"), counts);
	/* Each knows the orphan, and its functions, on its own. */
	for (unsigned int i = 1; i < 3; i++)
		cr_assert_str_eq(sh_ok("rows comm,dso %s | cut -d ' ' -f 1,2", files[i]),
				 "dd libc.so.6\n");
}

Test(live_switch, no_event_falls_between_files)
{
	assert_no_event_falls_between_files("-m 8M");
}

Test(live_switch, no_count_falls_between_files)
{
	need_bpf();
	assert_no_event_falls_between_files("--aggregate=20ms");
}

Test(live_switch, each_file_of_a_running_process_is_complete_and_has_its_symbols)
{
	sh_ok("switch_a_running_process -z");
	cr_assert_str_eq(sh_ok("rows comm out"), "copier 9000\n");
	cr_assert_str_eq(sh_ok("ls out | grep -cxE 'perf.data.[0-9]{16}'"), "3\n");

	struct json_object *last = sh_json(
		"mkdir none; lprof report --format json --symfs none -i \"$(ls out/* | tail -1)\"");

	cr_assert(json_object_get_boolean(json_at(last, "/complete")));

	/* From glibc 2.41 on, one function makes all the calls that can be cancelled. */
	const char *symbol = json_string(last, "/events/0/rows/0/symbol");

	cr_assert(strstr(symbol, "write") || strstr(symbol, "syscall_cancel"), "%s", symbol);
}

Test(live_switch, each_file_names_its_locks_also_when_counted)
{
	const char *twice = "files_struct.file_lock\nfiles_struct.file_lock\n";

	need_lock_names();
	cr_assert_str_eq(sh_ok("first_locks_of_two_files"), twice);
	cr_assert_str_eq(sh_ok("rm -r out; first_locks_of_two_files --aggregate"), twice);
}

Test(live_switch, keeps_only_the_newest_of_its_own_files)
{
	sh_ok("keep_two_files");
	cr_assert_str_eq(sh_ok("ls out"), sh_ok("echo perf.data.1999123123595999; "
						"grep -oE 'perf.data.[0-9]+' said | tail -2"));
}

Test(live_switch, a_size_counts_the_samples_and_not_the_symbols)
{
	sh_ok("switch_by_size");
	cr_assert_gt(json_int(sh_json("lprof report --format json -i $(ls out/* | sed -n 2p)"),
			      "/samples"),
		     300);
}

Test(live_switch, overwrite_writes_the_newest_samples_at_the_signal_and_the_end)
{
	sh_ok("overwrite_three_programs");
	cr_assert_str_eq(sh_ok("rows comm,dso out | cut -d ' ' -f 1,2"),
			 "second libc.so.6\nthird libc.so.6\n");
	cr_assert_lt(json_int(sh_json("lprof report --format json -i out"), "/samples"), 5000);
	assert_contains(sh("lprof report -i out").err, "--overwrite");
	sh_ok("lprof script -F time -i out/perf.data | sort -cg");
}

Test(live_switch, overwrite_with_switch_output_makes_a_file_of_each_dump)
{
	sh_ok("overwrite_three_programs --switch-output");
	cr_assert_str_eq(
		sh_ok("for file in out/*; do rows comm $file | cut -d ' ' -f 1; echo -; done"),
		"second\n-\nthird\n-\n");
}

Test(live_switch, overwrite_writes_no_sample_twice)
{
	sh_ok("switch_a_running_process --overwrite");
	cr_assert_str_eq(sh_ok("rows comm out"), "copier 9000\n");
}

Test(live_switch, the_example_unit_keeps_this_run_and_the_one_before)
{
	sh_ok("run_the_unit && run_the_unit");
	cr_assert_str_eq(sh_ok("ls current/* previous/* | wc -l"), "4\n");
	cr_assert_eq(json_int(sh_json("lprof report --lock-parent --format json -i current"),
			      "/recordings"),
		     2);
}

Test(switch_output, the_example_unit_is_valid)
{
	need_program("systemd-analyze");
	sh_ok("sed \"s|=lprof record|=$BUILD/lprof record|; /^Documentation/d\" "
	      "$ROOT/scripts/install/lprof.service >lprof.service");
	cr_assert_str_empty(sh_ok("systemd-analyze verify ./lprof.service 2>&1 | "
				  "{ grep lprof || :; }"));
}

Test(switch_output, bad_values_and_pairs_are_usage_errors)
{
	static const char *const cases[][2] = {
		{ "--switch-output=10", "a time (30s" },
		{ "--switch-output=0s", "a time (30s" },
		{ "--switch-output=5m,", "a time (30s" },
		{ "--switch-output=1ms", "at least 100ms" },
		{ "--switch-output 5m", "--switch-output=WHEN" },
		{ "--switch-max-files 3", "needs --switch-output" },
		{ "--switch-output -o -", "needs files" },
		{ "--switch-output -o /dev/null", "needs files" },
		{ "--switch-output --repeat 2 -o runs", "--repeat" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof record %s touch ran", cases[i][0]);

		cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
		assert_contains(outcome.err, cases[i][1]);
		cr_assert_str_empty(sh_ok("ls"));
	}
}
