/* What a diff's exit status and its first sentences say. */
#include "tests/support/fake_runs.h"

#define DIFF "lprof diff --lock-parent "
#define GATE DIFF "--fail-on-regression "
#define RWSEM "rwsem_spin_on_owner rwsem_down_write_slowpath down_write "

Test(gate, a_sleeping_lock_that_regressed_fails_and_is_shown_with_its_callers)
{
	make_runs("old", { { SPIN "alloc_fd", 100 }, { RWSEM "write_iter", 20 } });
	make_runs("new", { { SPIN "alloc_fd", 130 }, { RWSEM "write_iter", 400 } });

	struct outcome outcome = sh(GATE "old new");
	struct json_object *diff = sh_json(DIFF "--format json old new");
	struct json_object *class = json_at(diff, "/classes/0");

	cr_assert_eq(outcome.status, 3);
	assert_contains(outcome.out, "Time in sleeping locks regressed (14.9x), in write_iter");
	assert_contains(outcome.out, "[all spinlock time]");
	cr_assert_str_eq(json_string(class, "/class"), "sleep");
	assert_verdict(class, "write_iter", "regressed");
	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 1);
	assert_contains(sh_ok(DIFF "--format csv old new | tail -1"), ",sleep\n");
	cr_assert_eq(sh(GATE "--locks spin old new").status, 0);
	outcome = sh(DIFF "--fail-on-regression=30 old new");
	cr_assert_eq(outcome.status, 0);
	assert_contains(outcome.err, "of a base run, and it allows 30%");
	assert_lacks(sh_ok(GATE "old old"), "sleeping");
}

Test(gate, time_that_only_moved_is_no_regression)
{
	make_runs("old", { { SPIN "flush outer", 300 }, { SPIN "sync outer", 200 } });
	make_runs("wrapped", { { SPIN "take flush outer", 300 }, { SPIN "take sync outer", 200 } });
	make_runs("renamed", { { SPIN "drain outer", 300 }, { SPIN "sync outer", 200 } });

	struct json_object *diff = sh_json(GATE "--format json old renamed");

	assert_verdict(diff, "drain", "unchanged");
	assert_verdict(diff, "flush", "unchanged");
	cr_assert_str_eq(json_string(row_of(diff, "drain"), "/moved_from"), "flush");
	cr_assert_str_eq(json_string(row_of(diff, "flush"), "/moved_to"), "drain");
	assert_contains(sh_ok(GATE "old wrapped"), "the time of take came from flush");
	sh_ok(GATE "wrapped old");
}

Test(gate, a_move_hides_no_regression)
{
	make_runs("old", { { SPIN "flush outer", 200 }, { SPIN "sync outer", 200 } });
	make_runs("worse", { { SPIN "take flush outer", 600 }, { SPIN "sync outer", 200 } });
	make_runs("elsewhere", { { SPIN "drain other", 200 }, { SPIN "sync outer", 200 } });
	make_runs("sibling", { { SPIN "flush outer", 330 }, { SPIN "sync outer", 70 } });
	cr_assert_eq(sh(GATE "old worse").status, 3);
	cr_assert_eq(sh(GATE "old elsewhere").status, 3);
	cr_assert_eq(sh(GATE "old sibling").status, 3);
}

Test(gate, a_rename_that_also_improved_passes)
{
	make_runs("old", { { SPIN "flush outer", 600 } });
	make_runs("new", { { SPIN "drain outer", 100 } });

	struct json_object *diff = sh_json(GATE "--format json old new");

	assert_verdict(diff, "flush", "improved");
	assert_verdict(diff, "drain", "unchanged");
}

Test(gate, a_wrapper_that_is_no_longer_inlined_passes_with_its_own_time)
{
	make_runs("old", { { SPIN "schedule_tail outer", 600 } });
	make_runs("new", { { SPIN "raw_spin_rq_lock_nested schedule_tail outer", 600 },
			   { "raw_spin_rq_lock_nested schedule_tail outer", 30 } });
	make_runs("heavy", { { SPIN "schedule_tail outer", 600 },
			     { "raw_spin_rq_lock_nested schedule_tail outer", 900 } });
	sh_ok(GATE "old new");
	assert_contains(sh(GATE "new heavy").out, "lock wrappers regressed");
}

Test(gate, throughput_has_runs_an_interval_and_a_gate_of_its_own)
{
	make_runs("old", { { SPIN "alloc_fd", 300 } }, .work = 1000);
	make_runs("new", { { SPIN "alloc_fd", 300 } }, .work = 600);
	make_runs("uncounted", { { SPIN "alloc_fd", 300 } });

	struct json_object *diff = sh_json(GATE "--format json old new");

	cr_assert_str_eq(json_string(diff, "/throughput/verdict"), "regressed");
	cr_assert_float_eq(json_double(diff, "/throughput/ratio"), 0.6, 1e-9);
	cr_assert_eq(json_double(diff, "/throughput/new/runs/4"), 600);
	cr_assert_lt(json_double(diff, "/throughput/ratio_low"), 0.6);
	assert_contains(json_string(diff, "/warnings"), "shares mislead");
	cr_assert_str_eq(json_string(diff, "/cpu_time/verdict"), "regressed",
			 "yet the gate passed");

	cr_assert_eq(sh(DIFF "--fail-on-slowdown old new").status, 3);
	cr_assert_eq(sh(DIFF "--fail-on-slowdown=39%% old new").status, 3);
	cr_assert_eq(sh(DIFF "--fail-on-slowdown=41 old new").status, 0);
	assert_contains(sh(GATE "old new").err, "fell by 40%, which only --fail-on-slowdown");
	cr_assert_eq(sh(DIFF "--fail-on-slowdown new old").status, 0);
	cr_assert_eq(sh(DIFF "--fail-on-slowdown old uncounted").status, 125);
	cr_assert(g_str_has_prefix(sh_ok(DIFF "old new"), "Throughput fell to 0.60x"));
}

Test(gate, lock_time_that_only_kept_pace_is_called_so)
{
	make_runs("old", { { SPIN "alloc_fd", 300 } }, .work = 1000);
	make_runs("slower", { { SPIN "alloc_fd", 300 } }, .work = 400);
	make_runs("contended", { { SPIN "alloc_fd", 1500 } }, .work = 1000);
	assert_contains(sh_ok(DIFF "--normalize work old slower"), "only kept pace");
	assert_lacks(sh_ok(DIFF "--normalize work old contended"), "kept pace");
}

Test(gate, runs_that_could_have_missed_a_change_do_not_pass_for_good)
{
	make_runs("thin", { { SPIN "alloc_fd", 2 } });
	make_runs("thick", { { SPIN "alloc_fd", 800 } });
	sh_ok(GATE "thin thin");
	sh_ok(GATE "--min-detectable 1.5x thick thick");
	cr_assert_eq(sh(GATE "--min-detectable 3 thin thin").status, 125);
	cr_assert_eq(sh(GATE "--min-detectable 1.01 thin thick").status, 3);
	cr_assert_eq(sh(DIFF "--min-detectable 3 thin thin").status, 2);
}

Test(gate, a_script_can_ask_whether_the_verdict_is_clear_yet)
{
	const struct {
		unsigned int boots, samples;
		const char *options;
		int status;
	} cases[] = {
		{ 1, 900, "--fail-on-regression", 4 },
		{ 3, 900, "--fail-on-regression", 3 },
		{ 3, 300, "--fail-on-regression", 4 },
		{ 3, 300, "--fail-on-regression --min-detectable 2", 0 },
		{ 5, 300, "--fail-on-regression", 0 },
		{ 3, 300, "", 4 },
		{ 3, 900, "", 0 },
	};

	make_runs("old", { { SPIN "alloc_fd", 300 } }, .boot = "each");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		make_runs("new", { { SPIN "alloc_fd", cases[i].samples } }, cases[i].boots, "each");
		cr_assert_eq(sh(DIFF "--max-boots 5 %s old new", cases[i].options).status,
			     cases[i].status, "case %zu", i);
	}
}

Test(gate, an_early_pass_needs_runs_that_would_have_shown_a_slowdown)
{
	const char *look = DIFF "--max-boots 5 --min-detectable 2";

	make_runs("runs", { { SPIN "alloc_fd", 300 } }, 2, "a", .work = 1000);
	sh_ok("%s --fail-on-slowdown runs runs", look);
	make_runs("runs", { { SPIN "alloc_fd", 300 } }, 2, "a", .work = 500, .append = true);
	sh_ok("%s --fail-on-regression runs runs", look);
	cr_assert_eq(sh("%s --fail-on-slowdown runs runs", look).status, 4);
	assert_contains(sh(DIFF "--min-detectable 2 --fail-on-slowdown runs runs").err,
			"in throughput these runs detect only");
}

Test(gate, the_table_is_the_verdict_and_the_rows_that_changed)
{
	make_runs("old", { { SPIN "alloc_fd", 100 },
			   { SPIN "futex_wait", 100 },
			   { SPIN "steady", 300 },
			   { SPIN "stray", 1 } });
	make_runs("new",
		  { { SPIN "alloc_fd", 250 }, { SPIN "futex_wait", 200 }, { SPIN "steady", 350 } });

	const char *table = sh_ok(DIFF "old new");

	assert_contains(sh_ok(DIFF "old new | sed -n 1p"),
			"in alloc_fd (2.08x) and futex_wait (1.66x).");
	assert_lacks(table, "steady");
	assert_lacks(
		sh_ok("rm {old,new}/[345].data; " DIFF "--percent-limit 0 old new | grep stray"),
		"gone");
	assert_contains(sh_ok(DIFF "-S steady old new"), "steady");
	assert_contains(sh_ok(DIFF "old old | sed -n 1p"), "No change was detected. The smallest");
}

Test(gate, rows_are_made_by_the_sort_keys)
{
	make_runs("old", { { SPIN "alloc_fd", 100 }, { "_raw_spin_unlock alloc_fd", 100 } });
	make_runs("new", { { SPIN "close_fd", 400 }, { "_raw_spin_unlock close_fd", 130 } });

	struct json_object *diff = sh_json(DIFF "--sort lock,cpu --format json old new");

	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 2);
	cr_assert_str_eq(json_string(diff, "/rows/0/lock"), "native_queued_spin_lock_slowpath");
	cr_assert_eq(json_int(diff, "/rows/0/cpu"), 0);
	cr_assert_str_eq(json_string(diff, "/rows/0/verdict"), "regressed");
	assert_contains(sh(DIFF "--sort cgroup old new").err, "--all-cgroups");
	cr_assert_eq(sh(DIFF "--sort time old new").status, 2);
}

#define FILES "files_struct.file_lock"

Test(gate, the_name_of_a_lock_shows_a_move_and_rules_one_out)
{
	make_runs("old", { { SPIN "close_fd", 300, FILES } });
	make_runs("renamed", { { SPIN "file_close_fd", 300, FILES } });
	make_runs("other", { { SPIN "file_close_fd", 300, "lruvec.lru_lock" } });

	struct json_object *diff = sh_json(GATE "--format json old renamed");

	cr_assert_str_eq(json_string(row_of(diff, "file_close_fd"), "/moved_from"), "close_fd");
	cr_assert_str_eq(json_string(diff, "/renames/0/evidence"), "lock");
	cr_assert_eq(sh(GATE "old other").status, 3);
	assert_lacks(sh_ok(DIFF "old other"), "--alias");

	diff = sh_json("lprof diff --sort lockname --format json old renamed");
	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 1);
	cr_assert_str_eq(json_string(diff, "/rows/0/lockname"), FILES);
	cr_assert_str_eq(json_string(diff, "/rows/0/presence"), "both");

	make_runs("unnamed", { { SPIN "close_fd", 300 } });
	assert_contains(sh("lprof diff --sort lockname old unnamed").err, "has no lock names");
}

Test(gate, a_lock_whose_structure_was_renamed_has_moved_and_an_alias_joins_its_rows)
{
	const char *gate = "lprof diff --sort lockname --fail-on-regression";

	make_runs("old", { { SPIN "change_protection", 300, "page.ptl" } });
	make_runs("renamed", { { SPIN "change_protection", 300, "ptdesc.ptl" } });
	make_runs("worse", { { SPIN "change_protection", 900, "ptdesc.ptl" } });
	make_runs("elsewhere", { { SPIN "do_anonymous_page", 300, "ptdesc.ptl" } });
	make_runs("other", { { SPIN "change_protection", 300, "lruvec.lru_lock" } });

	struct json_object *diff = sh_json("%s --format json old renamed", gate);

	cr_assert_str_eq(json_string(diff, "/renames/0/alias"), "page.ptl=ptdesc.ptl");
	make_runs("wrapped", { { SPIN "take change_protection", 300, "ptdesc.ptl" } });
	sh_ok("lprof export --format runs -i wrapped | sed 's/,[^,]*,take,/,ptdesc.ptl,take,/' "
	      ">w.csv");
	sh_ok("%s old w.csv && " GATE "old w.csv", gate);
	cr_assert_eq(sh("%s old worse", gate).status, 3);
	cr_assert_eq(sh("%s old elsewhere", gate).status, 3);
	cr_assert_eq(sh("%s old other", gate).status, 3);

	struct json_object *trend =
		sh_json("lprof trend --alias page.ptl=ptdesc.ptl --format json old renamed worse");

	cr_assert_eq(json_object_array_length(json_at(trend, "/rows")), 1);
	cr_assert_str_eq(json_string(trend, "/rows/0/steps/0/to"), "worse");
	cr_assert_str_eq(json_string(trend, "/warnings"), "[ ]");
}

Test(gate, a_lock_that_regressed_is_put_down_to_its_holder_or_its_waiters)
{
	make_runs("old",
		  { { SPIN "alloc_fd", 100, FILES }, { "close_range", 200, .holds = FILES } },
		  .holders = true, .work = 1000);
	make_runs("longer",
		  { { SPIN "alloc_fd", 400, FILES }, { "close_range", 600, .holds = FILES } },
		  .holders = true, .work = 1000);
	make_runs("more",
		  { { SPIN "alloc_fd", 100, FILES },
		    { SPIN "dup_fd", 400, FILES },
		    { "close_range", 200, .holds = FILES } },
		  .holders = true, .work = 1000);
	make_runs("both",
		  { { SPIN "alloc_fd", 100, FILES },
		    { SPIN "dup_fd", 400, FILES },
		    { "close_range", 600, .holds = FILES } },
		  .holders = true, .work = 1000);
	assert_contains(sh_ok("lprof diff --sort lockname old both"), "dup_fd now waits for it");
	assert_lacks(sh_ok("lprof diff --sort lockname old longer"), "now waits");

	struct json_object *diff = sh_json("lprof diff --sort lockname --format json old more");

	cr_assert_str_eq(json_string(diff, "/rows/0/cause/changed"), "waiters");
	cr_assert_str_eq(json_string(diff, "/rows/0/cause/symbol"), "dup_fd");
	assert_contains(sh_ok(DIFF "old longer"),
			"The holder of " FILES
			" changed: it is held 3.00x as long, and close_range");
}

Test(gate, only_spinning_leaves_out_taking_and_releasing)
{
	make_runs("old", { { SPIN "alloc_fd", 100 }, { "_raw_spin_lock alloc_fd", 100 } },
		  .work = 1);
	make_runs("new", { { SPIN "alloc_fd", 100 }, { "_raw_spin_lock alloc_fd", 500 } },
		  .work = 1);
	cr_assert_eq(sh(GATE "--normalize work old new").status, 3);
	assert_verdict(sh_json(GATE "--normalize work --only-spinning --format json old new"),
		       "alloc_fd", "unchanged");
}

Test(gate, the_header_shows_where_long_commands_differ)
{
	make_runs("old", { { SPIN "alloc_fd", 30 } }, 2,
		  .command = "fio --rw=randwrite --bs=4k --size=16m --runtime=1 --nrfiles=4");
	make_runs("new", { { SPIN "alloc_fd", 30 } }, 2,
		  .command = "fio --rw=randwrite --bs=4k --size=16m --runtime=1 --nrfiles=1");
	sh_ok(DIFF "old new | grep -E '^command +... --nrfiles=4 +... --nrfiles=1$'");
}

Test(gate, other_commands_precision_and_throttling_warn_and_leave_the_status)
{
	make_runs("old", { { SPIN "alloc_fd", 300 } }, .event = "cycles", .command = "bench 1");
	make_runs("new", { { SPIN "alloc_fd", 300 } }, .event = "cycles", .command = "bench 2",
		  .precise = true, .throttled = true);

	struct outcome outcome = sh(GATE "old new");

	cr_assert_eq(outcome.status, 0);
	assert_contains(outcome.err, "ran different commands");
	assert_contains(outcome.err, "differ in precision");
	assert_contains(outcome.err, "throttled the new side 5 times");
	assert_contains(sh("cp new/1.data old/6.data; " GATE "old old").err, "differ in command");
}
