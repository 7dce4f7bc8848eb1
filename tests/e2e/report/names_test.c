/* Code whose names are not where they usually are. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define MODULE 0xffffffffc0000000
#define PROGRAM 0x400000
#define LIBRARY 0x7f0000000000
#define HUGE_PAGE 0x200000

static void assert_top_symbol(const char *symbol)
{
	struct json_object *report = sh_json("lprof report --format json");

	cr_assert_str_eq(json_string(report, "/events/0/rows/0/symbol"), symbol);
}

Test(live_names, stripped_go_has_those_of_its_runtime)
{
	need_program("go");
	sh_ok("GOCACHE=$PWD/cache go build -ldflags='-s -w' $ROOT/tests/workloads/hot_loop.go &&"
	      "lprof record -e cpu-clock:u ./hot_loop && rm hot_loop");
	assert_top_symbol("main.hotLoop");
}

Test(live_names, text_that_is_moved_while_recording_is_still_its_files)
{
	sh_ok("cp $BUILD/workloads/moved_text . && lprof record -e cpu-clock:u ./moved_text 0.2 &&"
	      "rm moved_text");
	assert_top_symbol("moved_loop");
}

Test(live_names, text_that_was_moved_before_is_too)
{
	sh_ok("moved_text 100 & trap 'kill $!' EXIT; await_name moved;"
	      "lprof record -e cpu-clock:u -p $! -- bash -c \"$(declare -f); await_work $!\"");
	assert_top_symbol("moved_loop");
}

Test(live_names, later_name_of_a_jit_wins_and_the_warning_is_stored)
{
	struct outcome outcome = sh(
		"printf '10000000 40 discarded\\n10000000 20 current\\nnonsense\\n' >map &&"
		"pid=$(lprof record -e cpu-clock:u false_jit copy map) && rm /tmp/perf-$pid.map");

	assert_contains(outcome.err, "overlap");
	assert_top_symbol("current");
	assert_contains(sh("lprof report").err, "overlap");
	assert_contains(sh("lprof report").err, "1 lines of");
}

static const char *dso_under_copy(uint64_t start, uint64_t length, const char *path)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autofree char *stack = g_strdup_printf("%#" G_GINT64_MODIFIER "x", start + length / 2);

	fake_mmap(fake, FAKE_PID, PROGRAM + 0x1000, HUGE_PAGE - 0x2000, 0x1000, "/absent/program");
	fake_mmap(fake, FAKE_PID, LIBRARY, 4 * HUGE_PAGE, 0, "/absent/library.so");
	fake_mmap(fake, FAKE_PID, start, length, 0, path);
	fake_sample(fake, .stack = stack);
	fake_save(fake, "perf.data");
	return json_string(sh_json("lprof report --format json"), "/events/0/rows/0/dso");
}

Test(names, huge_pages_are_a_files_but_a_jit_in_a_librarys_old_place_is_not)
{
	cr_assert_str_eq(dso_under_copy(PROGRAM, HUGE_PAGE, "/anon_hugepage (deleted)"), "program");
	cr_assert_str_eq(dso_under_copy(PROGRAM, HUGE_PAGE, "/dev/hugepages/x (deleted)"),
			 "program");
	cr_assert_str_eq(dso_under_copy(LIBRARY, HUGE_PAGE, "//anon"), "library.so");
	assert_contains(dso_under_copy(LIBRARY, 0x10000, "//anon"), "[JIT]");
	assert_contains(dso_under_copy(PROGRAM + HUGE_PAGE, HUGE_PAGE, "//anon"), "[JIT]");
}

static void module_record(struct fake_recording *fake, const char *name, bool removed)
{
	fake_sideband(fake, (struct sideband){ PERF_RECORD_KSYMBOL,
					       .ksymbol = { MODULE, 0x100, removed, name } });
}

Test(names, modules_that_had_one_address_in_turn_each_keep_their_samples)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const char *in_module = "0xffffffffc0000010 caller";

	module_record(fake, "minix_read [minix]", false);
	fake_sample(fake, .stack = in_module, .repeat = 3000);
	module_record(fake, "[minix]", true);
	fake_sample(fake, .stack = in_module, .repeat = 1000); /* before the load is noticed */
	module_record(fake, "raid6_gen [raid6_pq]", false);
	fake_sample(fake, .stack = in_module, .repeat = 1000);
	module_record(fake, "[raid6_pq]", true);
	fake_sample(fake, .stack = in_module, .repeat = 500);
	fake_save(fake, "perf.data");
	cr_assert_str_eq(sh_ok("lprof report --format csv | cut -d, -f2-4 | sed 1d"),
			 "[minix],minix_read,3000\n[raid6_pq],raid6_gen,2000\n"
			 "[kernel.kallsyms],[unknown],500\n");
}
