#include "profiler/perfdata/header.h"
#include "tests/support/fake_recording.h"
#include "tests/support/fake_runs.h"

#define DIFF "lprof diff --lock-parent "

/* alloc_fd triples, futex_wait falls by as much, and pipe_write stays. */
static void make_regression(unsigned int count)
{
	make_runs("old",
		  { { SPIN "alloc_fd do_dup", 200 },
		    { SPIN "futex_wait do_futex", 600 },
		    { SPIN "pipe_write vfs_write", 200 } },
		  count, .idle = 5000);
	make_runs("new",
		  { { SPIN "alloc_fd do_dup", 600 },
		    { SPIN "futex_wait do_futex", 200 },
		    { SPIN "pipe_write vfs_write", 200 } },
		  count);
}

Test(diff, json_keeps_the_contract_and_puts_regressions_first)
{
	make_regression(5);

	struct json_object *diff = sh_json(DIFF "--format json old new");
	struct json_object *first = json_at(diff, "/rows/0");

	cr_assert(json_object_is_type(json_at(diff, "/base/runs"), json_type_int));
	cr_assert_eq(json_int(diff, "/schema"), 1);
	cr_assert_str_eq(json_string(diff, "/event"), "cpu-clock");
	cr_assert_str_eq(json_string(diff, "/normalize"), "share");
	cr_assert_eq(json_int(diff, "/base/runs"), 5);
	cr_assert_eq(json_int(diff, "/new/boots"), 1);
	cr_assert_str_eq(json_string(diff, "/new/kernel"), "6.1.0-test");

	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 3);
	cr_assert_str_eq(json_string(first, "/symbol"), "alloc_fd");
	cr_assert_str_eq(json_string(first, "/dso"), "[kernel.kallsyms]");
	cr_assert_float_eq(json_double(first, "/base/runs/0"), 0.1, 1e-12, "idle does not count");
	cr_assert_float_eq(json_double(first, "/base_share"), 0.101, 1e-4);
	cr_assert_float_eq(json_double(first, "/new_share"), 0.303, 1e-4);
	cr_assert_float_eq(json_double(first, "/base_period"), 204.0 * FAKE_PERIOD, 1);
	cr_assert_float_eq(json_double(first, "/ratio"), 3, 1e-9);
	cr_assert(json_double(first, "/change_low") > 0.15 &&
		  json_double(first, "/change_high") < 0.25);
	assert_verdict(diff, "alloc_fd", "regressed");
	assert_verdict(diff, "futex_wait", "improved");
	assert_verdict(diff, "pipe_write", "unchanged");
	cr_assert_str_eq(json_string(diff, "/total/verdict"), "unchanged");
}

Test(diff, without_lock_parent_rows_are_the_sampled_functions)
{
	make_regression(5);

	struct json_object *diff = sh_json("lprof diff --format json old new");

	assert_verdict(diff, "native_queued_spin_lock_slowpath", "unchanged");
	cr_assert_float_eq(json_double(row_of(diff, "copy_page"), "/new_share"), 0.297, 1e-3);
	cr_assert_float_eq(json_double(diff, "/total/new_share"), 0.505, 1e-3);
}

Test(diff, the_exit_status_serves_git_bisect)
{
	make_regression(5);
	cr_assert_eq(sh(DIFF "old new").status, 0);
	cr_assert_eq(sh(DIFF "--fail-on-regression old new").status, 3);
	cr_assert_eq(sh(DIFF "--fail-on-regression=20 old new").status, 3);
	cr_assert_eq(sh(DIFF "--fail-on-regression=21 old new").status, 0);
	cr_assert_eq(sh(DIFF "--fail-on-regression old old").status, 0);
	cr_assert_eq(sh(DIFF "--fail-on-regression old new/1.data").status, 125);
	cr_assert_eq(sh(DIFF "--fail-on-regression old missing").status, 125);
	cr_assert_eq(sh(DIFF "old missing").status, 1);
	cr_assert_eq(sh(DIFF "--fail-on-regression old").status, 2);
	assert_contains(sh(DIFF "--fail-on-regression 20 old new").err, "needs its '='");

	struct outcome broken = sh("echo junk > new/6.data; " DIFF "--fail-on-regression old new");

	cr_assert_eq(broken.status, 125);
	assert_contains(broken.err, "new/6.data");
	cr_assert_str_empty(broken.out);
}

Test(diff, one_run_a_side_confirms_nothing)
{
	make_regression(1);

	struct json_object *diff = sh_json(DIFF "--format json old new");

	assert_verdict(diff, "alloc_fd", "unconfirmed");
	assert_verdict(diff, "futex_wait", "unconfirmed");
	assert_verdict(diff, "pipe_write", "unchanged");
	cr_assert_geq(json_int(row_of(diff, "alloc_fd"), "/runs_needed"), 2);
	cr_assert_gt(json_double(row_of(diff, "pipe_write"), "/detectable_ratio"), 1.3);
	assert_contains(sh_ok(DIFF "old new"), "runs a side would confirm it");
}

Test(diff, a_small_change_needs_one_boot_or_several)
{
	const struct {
		const char *base, *new, *option, *verdict, *note;
	} cases[] = {
		{ "a", "a", "", "regressed", NULL },
		{ "each", "each", "", "regressed", NULL },
		{ "a", "b", "", "unchanged", "spread of 10% between boots" },
		{ "each", "b", "", "unchanged", "spread of 10% between boots" },
		{ "", "", "", "unchanged", "no boot id" },
		{ "a", "b", "--boot-noise 1%", "regressed", "spread of 1% between boots" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		make_runs("old", { { SPIN "alloc_fd", 500 } }, .boot = cases[i].base);
		make_runs("new", { { SPIN "alloc_fd", 650 } }, .boot = cases[i].new);

		struct json_object *diff =
			sh_json(DIFF "%s --format json old new", cases[i].option);

		assert_verdict(diff, "alloc_fd", cases[i].verdict);
		assert_contains(json_string(diff, "/notes"), cases[i].note ?: "[ ]");
		cr_assert_eq(json_int(diff, "/base/boots"), strcmp(cases[i].base, "each") ? 1 : 5);
	}
}

Test(diff, a_cost_that_doubled_reads_as_doubled_by_time_and_by_work)
{
	make_runs("old", { { SPIN "alloc_fd", 2000 } }, .work = 1000);
	make_runs("slower", { { SPIN "alloc_fd", 4000 } }, .work = 1000);
	make_runs("less", { { SPIN "alloc_fd", 2000 } }, .work = 500);

	struct json_object *share = sh_json(DIFF "--format json old slower");
	struct json_object *time = sh_json(DIFF "--format json --normalize time old slower");
	struct json_object *work = sh_json(DIFF "--format json --normalize work old less");

	cr_assert_float_eq(json_double(share, "/rows/0/ratio"), 1.2, 0.01);
	cr_assert_float_eq(json_double(time, "/rows/0/ratio"), 2, 1e-9);
	cr_assert_float_eq(json_double(work, "/rows/0/ratio"), 2, 1e-9);
	cr_assert_float_eq(json_double(work, "/rows/0/base_value"), 2.04 * FAKE_PERIOD, 1e-3);
	cr_assert_eq(json_double(work, "/rows/0/base_share"),
		     json_double(work, "/rows/0/new_share"));
	cr_assert_eq(json_int(work, "/new/throughput"), 500);
	assert_verdict(work, "alloc_fd", "regressed");
	assert_contains(sh_ok(DIFF "--normalize work old less"), "500 operations/s, 0.50x");

	/* 2040 more samples for the same work are 67% of a base run. */
	cr_assert_eq(sh(DIFF "--normalize work --fail-on-regression=66 old less").status, 3);
	cr_assert_eq(sh(DIFF "--normalize time --fail-on-regression=68 old slower").status, 0);

	make_runs("uncounted", { { SPIN "alloc_fd", 20 } });
	assert_contains(sh(DIFF "--normalize work old uncounted").err, "--work REGEX");
}

Test(diff, rows_match_without_compiler_suffixes)
{
	make_runs("old", { { SPIN "alloc_fd.isra.0", 150 }, { SPIN "alloc_fd.part.3.cold", 50 } });
	make_runs("new", { { SPIN "alloc_fd.llvm.8812", 200 } });

	struct json_object *diff = sh_json(DIFF "--format json old new");

	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 1);
	assert_verdict(diff, "alloc_fd", "unchanged");
}

Test(diff, a_rename_is_likely_when_outer_frames_agree_and_an_alias_mends_it)
{
	make_runs("old",
		  { { SPIN "close_fd sys_close", 300 }, { SPIN "futex_wait do_futex", 300 } });
	make_runs("new", { { SPIN "pick_file sys_close", 300 }, { SPIN "alloc_fd do_dup", 300 } });

	struct json_object *diff = sh_json(DIFF "--format json old new");

	cr_assert_eq(json_object_array_length(json_at(diff, "/renames")), 1);
	cr_assert_str_eq(json_string(diff, "/renames/0/likelihood"), "likely");
	cr_assert_str_eq(json_string(row_of(diff, "close_fd"), "/presence"), "gone");
	cr_assert_str_eq(json_string(row_of(diff, "pick_file"), "/presence"), "new");
	assert_contains(sh_ok(DIFF "old new"), "--alias close_fd=pick_file\n");

	diff = sh_json(DIFF "--format json --alias close_fd=pick_file --alias typo=x old new");
	assert_verdict(diff, "pick_file", "unchanged");
	cr_assert_eq(json_object_array_length(json_at(diff, "/renames")), 0);
	assert_contains(json_string(diff, "/warnings"), "no row called typo");
	cr_assert_eq(sh(DIFF "--alias close_fd old new").status, 2);
	cr_assert_eq(sh(DIFF "--alias a=b --alias a=c old new").status, 2);
}

Test(diff, names_and_sizes_alone_suggest_no_rename)
{
	make_runs("old", { { SPIN "close_fd", 300 } });
	make_runs("new", { { SPIN "file_close_fd", 300 } }, .boot = "b");

	struct outcome outcome = sh(DIFF "--fail-on-regression old new");

	cr_assert_eq(outcome.status, 3);
	assert_lacks(outcome.out, "--alias");
	assert_contains(outcome.out, "(--depth 3)");
}

Test(diff, the_header_shows_both_kernels_and_warns_of_what_is_unfair)
{
	make_runs("old", { { SPIN "alloc_fd", 300 } },
		  .version =
			  "Linux version 6.1.0-18 (a@b) (gcc-12 (Debian 12.2.0-14) 12.2.0, GNU ld "
			  "(GNU Binutils) 2.40) #1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1 "
			  "(2024-02-01)\n");
	make_runs("new", { { SPIN, 300 } }, .event = "cycles", .cpus = 8, .lost = 100,
		  .version = "Linux version 6.12.0 (a@b) (clang version 17.0.6, LLD 17.0.6) #7 SMP "
			     "PREEMPT_RT Mon");

	struct json_object *diff = sh_json(DIFF "--format json old new");
	struct outcome table = sh(DIFF "--fail-on-regression old new");

	cr_assert_str_eq(json_string(diff, "/base/compiler"), "gcc-12 (Debian 12.2.0-14) 12.2.0");
	cr_assert_str_eq(json_string(diff, "/new/compiler"), "clang version 17.0.6");
	cr_assert_str_eq(json_string(diff, "/base/preemption"), "PREEMPT_DYNAMIC");
	cr_assert_eq(json_double(diff, "/new/cut_off"), 1);
	assert_contains(table.out, "6.1.0-18");
	assert_contains(table.out, "Warning: The sides differ in CPUs");
	assert_contains(table.err, "a timer cannot");
	assert_contains(table.err, "Only one side is PREEMPT_RT");
	assert_contains(table.err, "100% of the new side's lock samples have no caller");
	assert_contains(table.err, "lost 7%");
	cr_assert_eq(table.status, 125);
	assert_contains(sh(DIFF "--normalize time old new").err, "different units");
	assert_contains(sh("cp new/1.data old/9.data; " DIFF "old new").err, "old/9.data did not");
	cr_assert_leq(atoi(sh_ok("rm old/9.data; " DIFF "old new | wc -L")), 100);
}

static void save_two_events(const char *path, const char *first, const char *second)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const struct event *events[] = { fake_event(fake, first), fake_event(fake, second) };

	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		fake_sample(fake, events[i],
			    *events[i]->name == 'c' ? SPIN "timed" : SPIN "counted", .repeat = 10);
	fake_save(fake, path);
}

Test(diff, of_several_events_one_that_both_sides_have_is_compared)
{
	save_two_events("a.data", "instructions", "cpu-clock");
	save_two_events("b.data", "cpu-clock:pppH", "instructions");
	make_runs("timer", { { SPIN "timed", 10 } }, 1);

	struct json_object *diff = sh_json(DIFF "--format json a.data b.data");

	cr_assert_str_eq(json_string(diff, "/event"), "instructions");
	cr_assert_str_eq(json_string(row_of(diff, "counted"), "/presence"), "both");
	assert_contains(json_string(diff, "/notes"), "--event picks another: cpu-clock");
	assert_verdict(sh_json(DIFF "--format json -e cpu-clock a.data b.data"), "timed",
		       "unchanged");
	cr_assert_str_eq(json_string(sh_json(DIFF "--format json a.data timer"), "/event"),
			 "cpu-clock");
	assert_contains(sh(DIFF "-e cpu a.data b.data").err, "one of: instructions cpu-clock");
}

static void save_waits(const char *folder, unsigned int pipe_wait_us)
{
	sh_ok("mkdir %s", folder);
	for (unsigned int run = 0; run < 4; run++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autofree char *path = g_strdup_printf("%s/%u.data", folder, run);
		const struct event *begin = fake_tracepoint(fake, "lock:contention_begin",
							    "void * lock_addr; unsigned int flags");
		const struct event *end =
			fake_tracepoint(fake, "lock:contention_end", "void * lock_addr; int ret");

		fake->header->closing->duration_ns = 1000000000;
		for (unsigned int i = 0; i < 400; i++) {
			fake_sample(fake, begin,
				    i % 2 ? "__mutex_lock pipe_write" : "__mutex_lock pipe_read",
				    "lock_addr=0x1000 flags=32");
			fake_sample(fake, end, "__mutex_lock", "lock_addr=0x1000",
				    .time = fake->time +
					    (i % 2 ? pipe_wait_us : 100) * (1000 + run));
		}
		fake_save(fake, path);
	}
}

Test(diff, lock_waits_are_compared_as_samples_are)
{
	save_waits("old", 100);
	save_waits("new", 200);
	make_runs("sampled", { { SPIN "alloc_fd", 10 } }, 1);

	struct json_object *diff = sh_json("lprof diff --format json old new");

	cr_assert_str_eq(json_string(diff, "/event"), "lock-waits");
	assert_verdict(diff, "pipe_write", "regressed");
	assert_verdict(diff, "pipe_read", "unchanged");
	cr_assert_float_eq(json_double(diff, "/rows/0/ratio"), 2, 1e-9);
	cr_assert_float_eq(json_double(diff, "/rows/0/base/runs/0"), 200 * 100e-6 / 4, 1e-12);
	cr_assert_eq(sh(DIFF "--fail-on-regression old new").status, 3);
	assert_contains(sh("cat old/0.data | lprof diff - new").err, "--event lock-waits");
	assert_contains(sh_ok("cat old/0.data | lprof diff -e lock-waits - new"), "pipe_write");
	assert_contains(sh("lprof diff old sampled").err, "cannot be compared");
}

Test(diff, lock_waits_can_be_read_by_many_threads_at_once)
{
	save_waits("old", 100);
	sh_ok("for i in {1..20}; do lprof diff --jobs 8 old old || exit; done");
}

Test(diff, the_depth_is_that_of_the_event_with_chains)
{
	g_autoptr(FakeRecording) fake = fake_create();
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID };

	fake_event_attr(fake, "cycles", attr);
	fake_sample(fake, fake_event(fake, "cpu-clock"), SPIN "alloc_fd");
	fake->header->identity->depth = 0;
	fake_save(fake, "a.data");
	cr_assert_str_eq(json_string(sh_json(DIFF "--format json a.data a.data"), "/base/depth"),
			 "full");
}

Test(diff, filters_choose_rows_and_leave_their_shares_alone)
{
	make_regression(2);

	struct json_object *diff = sh_json(DIFF "--symbols alloc_fd --format json old new");

	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 1);
	cr_assert_float_eq(json_double(diff, "/rows/0/base_share"), 0.1, 1e-3);
	assert_contains(sh(DIFF "--comms nobody old new").err, "no samples to compare");
	assert_lacks(sh_ok(DIFF "--percent-limit 50 --format csv old new"), "pipe_write");
	assert_contains(sh_ok(DIFF "--percent-limit 50 old new"), "alloc_fd");
}

Test(diff, a_symbol_filter_follows_its_function_across_suffixes_and_aliases)
{
	const char *const names[] = { "close_fd", "close_fd.isra.0", "file_close_fd" };

	make_runs("old", { { SPIN "close_fd.isra.0", 300 }, { SPIN "alloc_fd", 100 } });
	make_runs("new", { { SPIN "file_close_fd", 300 }, { SPIN "alloc_fd", 900 } });
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		struct json_object *diff = sh_json(
			DIFF "--alias close_fd=file_close_fd --symbols %s --format json old new",
			names[i]);

		cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 1);
		cr_assert_str_eq(json_string(row_of(diff, "file_close_fd"), "/presence"), "both");
		cr_assert_eq(json_double(diff, "/total/base_period"),
			     json_double(diff, "/total/new_period"));
	}
	assert_contains(sh(DIFF "--symbols typo old new").err, "--symbols matches no row");
}

Test(diff, callers_that_only_one_side_recorded_are_no_regression)
{
	make_runs("deep", { { SPIN "alloc_fd", 300 } });
	make_runs("shallow", { { SPIN, 300 } }, .literal_depth = 2);
	make_runs("enough", { { SPIN "alloc_fd", 300 } }, .literal_depth = 3);

	struct outcome outcome = sh(DIFF "--fail-on-regression deep shallow");

	cr_assert_eq(outcome.status, 125);
	assert_contains(outcome.out, "2, literal");
	assert_contains(outcome.err, "differ in depth");
	cr_assert_eq(sh(DIFF "--fail-on-regression shallow deep").status, 125);
	cr_assert_eq(sh(DIFF "--fail-on-regression deep enough").status, 0);
}

Test(diff, two_runs_far_apart_leave_a_shares_interval_within_the_whole)
{
	make_runs("few", { { SPIN "alloc_fd", 100 } }, 1);
	make_runs("old", { { SPIN "alloc_fd", 3000 } }, 2);
	sh_ok("cp few/1.data old/1.data");

	struct json_object *diff = sh_json(DIFF "--format json old old");

	cr_assert_eq(json_double(diff, "/rows/0/base/high"), 1);
	cr_assert_geq(json_double(diff, "/rows/0/change_low"), -1);
	assert_contains(sh_ok(DIFF "old old"), "too little data");
}

Test(diff, a_copy_of_a_run_is_pointed_out)
{
	make_regression(3);
	assert_lacks(sh(DIFF "old new").err, "one run");
	assert_contains(sh("cp new/2.data new/saved.data; " DIFF "old new").err,
			"new/2.data and new/saved.data are one run");
}

Test(diff, a_folder_that_mixes_kernels_is_not_judged)
{
	make_runs("old", { { SPIN "alloc_fd", 100 } }, .version = "Linux version 6.1.0 #1 SMP");
	make_runs("new", { { SPIN "alloc_fd", 900 } }, .version = "Linux version 6.1.0 #2 SMP");
	cr_assert_eq(sh(DIFF "--fail-on-regression old new").status, 3);

	struct outcome mixed = sh("cp old/1.data new/6.data; " DIFF "--fail-on-regression old new");

	cr_assert_eq(mixed.status, 125);
	assert_contains(mixed.err, "several kernels");
}

Test(diff, every_format_keeps_names_as_text_for_any_number_of_threads)
{
	const char *const formats[] = { "table", "markdown", "json", "csv", "html" };

	make_runs("old", { { SPIN "=a|<b>\033[1m,x f", 300 }, { SPIN "alloc_fd g", 100 } });
	make_runs("new", { { SPIN "$(id)' f", 300 }, { SPIN "alloc_fd g", 130 } });
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		const char *one = sh_ok(DIFF "--jobs 1 --format %s old new", formats[i]);

		cr_assert_str_eq(one, sh_ok(DIFF "--jobs 7 --format %s old new", formats[i]));
		assert_contains(one, "alloc");
		assert_lacks(one, "\033");
	}
	assert_contains(sh_ok(DIFF "--format csv old new"), "\n\"'=a|<b>");
	assert_lacks(sh_ok(DIFF "--format markdown old new"), "|<b>");
	assert_contains(sh_ok(DIFF "old new"), "=$(id)'\\'''\n");
}

#define KERNELS "\"$SHARED\"/kernels/"
#define KALLSYMS(side, kernel) "--" side "-kallsyms <(xz -dc " KERNELS kernel "/kallsyms.xz) "

Test(diff, perfs_recordings_of_two_real_kernels_show_the_rename)
{
	need_shared();

	struct json_object *diff =
		sh_json(DIFF "--locks text --format json " KALLSYMS("base", "6.1-amd64")
				KALLSYMS("new", "6.12-amd64") KERNELS
			"6.1-amd64/full.perf.data " KERNELS "6.12-amd64/full.perf.data");
	struct json_object *rename = json_row(json_at(diff, "/renames"), "from", "close_fd");

	cr_assert(rename);
	cr_assert_str_eq(json_string(rename, "/to"), "file_close_fd");
	cr_assert_str_eq(json_string(rename, "/likelihood"), "likely");
	assert_verdict(diff, "file_close_fd", "unconfirmed");
	assert_contains(json_string(diff, "/notes"), "no boot id");
}

Test(diff, a_piped_kallsyms_serves_every_run_and_a_missing_or_wrong_one_is_an_error)
{
	need_shared();
	sh_ok("mkdir runs; for i in 1 2; do ln -s " KERNELS
	      "6.1-amd64/full.perf.data runs/$i.data; done");
	assert_verdict(sh_json(DIFF "--format json --kallsyms <(cat " KERNELS
				    "6.1-amd64/kallsyms.xz) runs runs"),
		       "alloc_fd", "unchanged");

	struct outcome bare = sh(DIFF "runs runs");

	cr_assert_eq(bare.status, 1);
	assert_contains(bare.err, "--base-kallsyms");
	assert_contains(sh(DIFF KALLSYMS("base", "6.12-amd64") "runs runs").err,
			"runs/1.data: /dev/fd/");
}

#define RECORD "lprof record -q -g --depth 2 -e cpu-clock -F 10000 --work '([0-9]+) operations' "

/*
 * The sides take turns, so that a machine that grows busier affects them alike. The work is fixed,
 * so that a busy one gives as many samples.
 */
static void record_in_turn(const char *base_mode, const char *new_mode)
{
	sh_ok("rm -rf old new; mkdir old new; for i in 1 2 3 4 5; do"
	      " " RECORD "-o old/$i.data -- locks %s -t 2 -n 100000 &&"
	      " " RECORD "-o new/$i.data -- locks %s -t 2 -n 100000 || exit; done",
	      base_mode, new_mode);
}

Test(live_diff, dup_regresses_against_futex)
{
	need_kernel_sampling();
	record_in_turn("futex", "dup");

	struct json_object *diff = sh_json(DIFF "--format json old new");
	const char *closer = json_row(json_at(diff, "/rows"), "symbol", "close_fd")
				     ? "close_fd"
				     : "file_close_fd";

	assert_verdict(diff, "alloc_fd", "regressed");
	assert_verdict(diff, closer, "regressed");
	cr_assert_gt(json_double(diff, "/new/throughput"), 0);
	cr_assert_eq(sh(DIFF "--fail-on-regression old new").status, 3);
}

/* By design a small change is confirmed in up to 1 comparison in 80, so the gate is on large ones.
 */
Test(live_diff, a_workload_does_not_regress_against_itself)
{
	need_kernel_sampling();
	record_in_turn("dup", "dup");

	struct outcome outcome = sh(DIFF "--fail-on-regression=25 old new");

	cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
	assert_contains(sh_ok(DIFF "--percent-limit 0 old new"), "alloc_fd");
}

Test(live_diff, waits_summed_in_the_kernel_are_compared)
{
	need_bpf();
	need_contention();
	sh_ok("lprof latency --rule lock --aggregate -o mmap.data -- locks mmap -d 0.1");
	sh_ok("lprof latency --rule lock --aggregate -o pipe.data -- locks pipe -t 4 -d 0.2");

	struct json_object *diff = sh_json("lprof diff --format json mmap.data pipe.data");
	struct json_object *waits = sh_json("lprof latency --rule lock --format json -i pipe.data");
	struct json_object *rows = json_at(waits, "/rows");
	double total_ns = 0;

	for (size_t i = 0; i < json_object_array_length(rows); i++)
		total_ns += json_double(json_object_array_get_idx(rows, i), "/total_ns");
	cr_assert_str_eq(json_string(diff, "/new/rate"), "summed in the kernel");
	cr_assert_eq(json_double(diff, "/total/new_period"), total_ns);
	cr_assert_eq(json_int(diff, "/new/samples"), json_int(waits, "/pairs"));
}
