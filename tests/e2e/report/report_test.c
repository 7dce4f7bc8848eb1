#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define SLOW "native_queued_spin_lock_slowpath _raw_spin_lock "

static void save_locks(const char *path)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_comm(fake, 100, 100, "alpha");
	fake_comm(fake, 200, 200, "beta");
	fake_sample(fake, .stack = SLOW "alloc_fd do_dup entry", .repeat = 30);
	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd do_open entry", .repeat = 10, .cpu = 1);
	fake_sample(fake, .stack = "alloc_fd do_dup entry", .repeat = 5);
	fake_sample(fake, .stack = "_raw_spin_unlock_irq eventfd_write entry", .repeat = 4,
		    .pid = 200);
	fake_sample(fake, .stack = "osq_lock mutex_lock pipe_read entry", .repeat = 3, .pid = 200);
	fake_sample(fake, .stack = SLOW, .repeat = 2);
	fake_sample(fake, .stack = "memcpy do_read entry", .repeat = 46, .pid = 200);
	fake_save(fake, path);
}

static void setup(void)
{
	save_locks("perf.data");
}

TestSuite(report, .init = setup);

static struct json_object *rows(const char *options)
{
	return json_at(sh_json("lprof report --format json %s", options), "/events/0/rows");
}

static int64_t samples(const char *options, const char *field, const char *value)
{
	struct json_object *row = json_row(rows(options), field, value);

	return row ? json_int(row, "/samples") : 0;
}

Test(report, lock_time_moves_to_the_caller_and_is_split_by_kind)
{
	struct json_object *report = sh_json("lprof report --lock-parent --format json");
	struct json_object *row = json_row(json_at(report, "/events/0/rows"), "symbol", "alloc_fd");

	cr_assert_eq(json_int(report, "/samples"), 100);
	cr_assert_eq(json_int(report, "/events/0/samples"), 100);
	cr_assert_eq(json_int(report, "/events/0/lock_samples"), 46);
	cr_assert_eq(json_int(report, "/events/0/cut_off"), 2);
	cr_assert_eq(json_int(row, "/samples"), 45);
	cr_assert_eq(json_int(row, "/lock_samples"), 40);
	cr_assert_eq(json_int(row, "/locks/native_queued_spin_lock_slowpath"), 30);
	cr_assert_eq(json_int(row, "/lock_period/spinning"), 30 * FAKE_PERIOD);
	cr_assert_eq(json_int(row, "/lock_period/acquire"), 10 * FAKE_PERIOD);
	cr_assert_eq(samples("--lock-parent", "symbol", "[caller cut off]"), 2);
}

Test(report, first_screen_names_the_lock_and_its_limits_in_100_columns)
{
	const char *table = sh_ok("lprof report --lock-parent");

	assert_contains(table, "Of the lock time: alloc_fd 87%, eventfd_write 9%");
	assert_contains(table, "45.00%   5.00%  40.00%  30.00%   10.00%        -  alloc_fd\n");
	assert_contains(table, "via native_queued_spin_lock_slowpath 75%, _raw_spin_lock 25%\n");
	assert_contains(table, "2 lock samples (4.3%) have no caller");
	assert_contains(table, "interrupts off");
	assert_contains(table, "--locks spin,sleep");
	cr_assert_leq(atoi(sh_ok("lprof report --lock-parent | wc -L")), 100);
}

Test(report, classes_and_patterns_say_what_lock_code_is)
{
	cr_assert_eq(samples("--lock-parent", "symbol", "osq_lock"), 3);
	cr_assert_eq(samples("--lock-parent --locks spin,sleep", "symbol", "pipe_read"), 3);
	cr_assert_eq(samples("--lock-parent --lock-func '^alloc_'", "symbol", "do_dup"), 35);
}

Test(report, only_locks_ranks_by_lock_time)
{
	cr_assert_str_eq(json_string(rows("--lock-parent"), "/0/symbol"), "memcpy");
	cr_assert_str_eq(json_string(rows("--only-locks"), "/0/symbol"), "alloc_fd");
	assert_lacks(sh_ok("lprof report --only-locks"), "memcpy");
}

Test(report, each_sort_key_is_a_field)
{
	cr_assert_eq(samples("--sort comm", "comm", "beta"), 53);
	cr_assert_eq(samples("--sort pid,tid", "tid", "100"), 47);
	cr_assert_eq(samples("--sort +comm", "symbol", "memcpy"), 46);
	cr_assert_eq(samples("--sort overhead,comm", "comm", "beta"), 53);
	cr_assert_eq(samples("--sort cpu", "cpu", "1"), 10);
	cr_assert_eq(samples("--sort lock", "lock", "_raw_spin_lock"), 10);
	cr_assert(g_str_has_prefix(json_string(rows("--only-locks -s callsite"), "/0/callsite"),
				   "alloc_fd+0x"));
}

Test(report, filters_combine)
{
	cr_assert_eq(samples("-s dso --comms alpha --cpu 0", "dso", "[kernel.kallsyms]"), 37);
	cr_assert_eq(samples("-s dso --pid 200,300", "dso", "[kernel.kallsyms]"), 53);
	cr_assert_eq(samples("-s pid --lock-parent --symbols alloc_fd,nothing", "pid", "100"), 45);
	cr_assert_eq(json_object_array_length(rows("--percent-limit 10")), 3);
	assert_contains(sh_ok("lprof report --dsos libc.so.6"), "None of the 100 samples");
}

Test(report, time_range_includes_both_ends)
{
	const char *range =
		sh_ok("lprof script --ns -F time | tr -d ' :' | sed -n '3p;12p' | paste -sd,");
	g_autofree char *options = g_strconcat("-s pid --time ", range, NULL);

	cr_assert_eq(samples(options, "pid", "100"), 10);
}

Test(report, tree_shows_the_paths_to_a_lock_caller)
{
	assert_contains(sh_ok("lprof report --only-locks -g"), "        `- 40.00% alloc_fd\n"
							       "           |- 30.00% do_dup\n"
							       "           |         entry\n"
							       "           `- 10.00% do_open\n");
	cr_assert_str_eq(json_string(rows("--only-locks -g caller"), "/0/branches/0/symbol"),
			 "entry");
	assert_lacks(sh_ok("lprof report --only-locks -g --depth 3"), "entry\n           `");
	assert_lacks(sh_ok("lprof report -g none --stdio --no-children"), "entry");
}

Test(report, recursion_counts_once)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "leaf walk step walk step walk top", .repeat = 3);
	fake_sample(fake, .stack = "other top");
	fake_save(fake, "perf.data");

	struct json_object *all = rows("--children -g");

	cr_assert_eq(json_int(json_row(all, "symbol", "walk"), "/children_samples"), 3);
	cr_assert_eq(json_int(json_row(all, "symbol", "walk"), "/branches/0/samples"), 3);
	cr_assert_str_eq(json_string(all, "/0/symbol"), "top");
	cr_assert_eq(json_int(all, "/0/children_samples"), 4);
	cr_assert_eq(json_int(all, "/0/samples"), 0);
}

Test(report, children_of_a_chosen_symbol_include_what_it_calls)
{
	struct json_object *chosen = rows("--children --symbols do_dup,alloc_fd --lock-parent");

	cr_assert_eq(json_object_array_length(chosen), 2);
	cr_assert_str_eq(json_string(chosen, "/0/symbol"), "alloc_fd");
	cr_assert_eq(json_int(chosen, "/0/lock_samples"), 40);

	chosen = rows("--children --symbols do_dup --lock-parent");
	cr_assert_eq(json_object_array_length(chosen), 1);
	cr_assert_eq(json_int(chosen, "/0/children_samples"), 35);
	cr_assert_eq(json_int(chosen, "/0/samples"), 0);
}

Test(report, runs_of_different_kernels_merge_by_name)
{
	g_autoptr(FakeRecording) fake = fake_create();

	sh_ok("mkdir runs && mv perf.data runs/1.data && echo notes > runs/README");
	fake_sample(fake, .stack = "shifts all addresses");
	fake_sample(fake, .stack = SLOW "alloc_fd", .repeat = 7);
	fake_save(fake, "runs/2.data");
	cr_assert_eq(samples("--lock-parent -i runs", "symbol", "alloc_fd"), 52);
	cr_assert_eq(samples("--lock-parent -i runs/2.data -i runs/1.data", "symbol", "alloc_fd"),
		     52);
}

Test(report, output_is_the_same_from_a_pipe_and_for_any_thread_count)
{
	const char *expected = sh_ok("lprof report --lock-parent -g --jobs 1");

	cr_assert_str_eq(sh_ok("lprof report --lock-parent -g --jobs 8"), expected);
	cr_assert_str_eq(sh_ok("cat perf.data | lprof report --lock-parent -g -i -"), expected);
}

Test(report, long_recording_keeps_its_parents_once_chains_are_cut_early)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "memcpy do_read entry", .repeat = 101000);
	fake_sample(fake, .stack = "kvm_wait " SLOW "alloc_fd do_dup entry", .repeat = 3);
	fake_sample(fake, .stack = "_raw_spin_unlock try_to_wake_up mutex_unlock pipe_read a b c");
	fake_save(fake, "perf.data");
	cr_assert_eq(samples("--lock-parent", "symbol", "alloc_fd"), 3);
	cr_assert_eq(samples("--lock-parent", "symbol", "try_to_wake_up"), 1);
	cr_assert_eq(samples("--lock-parent --locks all", "symbol", "pipe_read"), 1);
}

Test(report, event_without_the_kernel_says_why_it_shows_no_locks)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event_attr(fake, "cycles:u",
			(struct perf_event_attr){ .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
						  .exclude_kernel = 1 });
	fake_sample(fake, .stack = "0x1000");
	fake_save(fake, "perf.data");
	assert_contains(sh_ok("lprof report --lock-parent"), "cycles:u leaves out the kernel");
}

Test(report, losses_are_told_once_with_a_remedy)
{
	g_autoptr(FakeRecording) fake = fake_create();

	for (int i = 0; i < 5; i++) {
		fake_sample(fake, .stack = "f", .repeat = 15);
		fake_lost(fake, 5);
	}
	fake_save(fake, "perf.data");
	cr_assert_str_eq(sh_ok("lprof report 2>&1 | grep -c 'lost 25.00%%.* -m [0-9]'"), "1\n");
	cr_assert_eq(json_int(sh_json("lprof report --format json"), "/lost"), 25);
}

Test(report, the_ring_to_try_is_larger_than_the_one_perf_was_given)
{
	static const char *const cases[][2] = {
		{ "perf record -a -m 2048 -- sleep 1", "-m 8192 " },
		{ "perf record --mmap-pages=8M,4 true", "-m 8192 " },
		{ "perf record -- python3 -m 2048 x", "-m 512 " },
	};
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "0x1000");
	fake_lost(fake, 5);

	struct identity *identity = g_steal_pointer(&fake->header->identity);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_free(fake->header->command_line);
		fake->header->command_line = g_strdup(cases[i][0]);
		fake_save(fake, "perf.data");
		assert_contains(sh("lprof report").err, cases[i][1]);
	}
	fake->header->identity = identity;
}

Test(report, hostile_names_stay_text)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_comm(fake, 100, 100, "=\033[2J\",\n\xff");
	fake_sample(fake, .stack = "f");
	fake_save(fake, "perf.data");
	assert_contains(sh_ok("lprof report -s comm"), "=\\x1b[2J\",\\x0a\\xff\n");
	assert_contains(sh_ok("lprof script"), "=\\x1b[2J\",\\x0a\\xff ");
	assert_contains(sh_ok("lprof report -s comm --format csv"),
			",\"'=\\x1b[2J\"\",\\x0a\\xff\",1,");
	cr_assert_str_eq(json_string(rows("-s comm"), "/0/comm"), "=\033[2J\",\n\xef\xbf\xbd");
}

Test(report, bad_input_names_cause_and_remedy)
{
	cr_assert_eq(sh("lprof report --sort colour").status, 2);
	cr_assert_eq(sh("lprof report --time 5,2").status, 2);
	cr_assert_eq(sh("lprof report --lock-func '('").status, 2);
	cr_assert_eq(sh("lprof report > /dev/full").status, 1);
	assert_contains(sh("mkdir none; lprof report -i none").err, "holds no recordings");

	struct outcome missing = sh("rm perf.data; lprof report");

	cr_assert_eq(missing.status, 1);
	assert_contains(missing.err, "lprof record");
}

Test(report, graph_takes_perfs_spellings_and_leaves_a_recording_alone)
{
	cr_assert_str_eq(sh_ok("cp perf.data before; lprof report -g before"),
			 sh_ok("lprof report -g"));
	cr_assert_str_eq(sh_ok("lprof report -g graph,.5,caller,function,percent"),
			 sh_ok("lprof report -G"));
	cr_assert_str_neq(sh_ok("touch caller; lprof report -g caller"), sh_ok("lprof report -g"));
	assert_contains(sh("lprof report -g gone.data").err, "cannot open gone.data");
	/* perf's second number is a count of lines, and must not pass for the percentage. */
	cr_assert_eq(sh("lprof report -g graph,0.5,10").status, 2);
}

Test(report, header_is_whole_from_a_pipe_and_absent_on_failure)
{
	const char *only = sh_ok("lprof report --header-only -i - < perf.data");

	assert_contains(only, "# event           cpu-clock");
	assert_lacks(only, "alloc_fd");
	cr_assert_str_eq(sh_ok("cat perf.data | lprof report --header-only -i -"), only);
	cr_assert(g_str_has_prefix(sh_ok("lprof report --header -i - < perf.data"), only));
	cr_assert_str_empty(sh("lprof report --header perf.data gone.data").out);

	g_autoptr(FakeRecording) fake = fake_create();

	fake->pipe = true;
	fake_sample(fake, .stack = "f");
	fake_save(fake, "pipe.data");
	assert_contains(sh_ok("cat pipe.data | lprof script --header -i -"), "# event ");
}

Test(report, standard_input_serves_one_reader)
{
	assert_contains(sh("echo '0 T f' | lprof report --kallsyms -").err, "addresses are zero");
	cr_assert_eq(sh("lprof report --kallsyms - -i - < perf.data").status, 2);
	cr_assert_eq(sh("lprof report -i - -i - < perf.data").status, 2);
}

Test(report, options_that_cannot_do_what_they_seem_to_say_so)
{
	assert_contains(sh("lprof script -F +cgroup").err, "do not say their cgroup");
	assert_lacks(sh("lprof script -F cpu,time").err, "do not say");
	cr_assert_eq(sh("lprof report --source-dir gone").status, 2);
}

Test(report, a_call_site_in_place_of_a_line_is_not_cut_like_a_path)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "fib/tmp/x/j.js:1:13");
	fake_save(fake, "perf.data");
	assert_contains(sh_ok("lprof report -s srcline"), " fib/tmp/x/j.js:1:13+0x");
}

Test(report, script_prints_a_pipes_samples_before_the_pipe_ends)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake->pipe = fake->unfinished = true;
	fake_sample(fake, .stack = "early");
	for (int i = 0; i < 3; i++)
		fake_round(fake);
	fake_save(fake, "perf.data");
	sh_ok("mkfifo lines; { cat perf.data; timeout 60 head -n 2 lines >seen; true; } | "
	      "lprof script -i - 1<>lines");
	assert_contains(sh_ok("cat seen"), "early");
}

Test(report, an_architecture_that_is_not_text_is_merely_unknown)
{
	g_autoptr(FakeRecording) fake = fake_create();

	g_free(fake->header->arch);
	fake->header->arch = g_strdup("x86\xf0");
	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd");
	fake_save(fake, "perf.data");
	assert_contains(sh_ok("lprof report --lock-parent"), "alloc_fd");
}

Test(report, script_says_when_a_pipe_gave_the_tracepoint_formats_too_late)
{
	need_shared();
	assert_contains(sh("cat $SHARED/public/mstracepoints-perf.data | lprof script -i -").err,
			"instead of piping it");
	assert_lacks(sh("cat $SHARED/public/mstracepoints-pipe.data | lprof script -i -").err,
		     "instead of piping it");
}
