#include "tests/support/browser.h"
#include "tests/support/fake_recording.h"
#include "tests/support/fake_runs.h"

#define MUTEX "mutex_spin_on_owner mutex_lock "

/* files.lock triples at c, under a function that is renamed at b. Throughput halves with it. */
static void make_builds(void)
{
	const char *const names[] = { "a", "b", "c", "d" };

	for (unsigned int i = 0; i < G_N_ELEMENTS(names); i++)
		make_runs(names[i],
			  { { i ? SPIN "file_close_fd" : SPIN "close_fd", i < 2 ? 200 : 300,
			      "files.lock" },
			    { MUTEX "pipe_read", i < 2 ? 200 : 100, "</script>.mutex" } },
			  3, "each", .work = i < 2 ? 1000 : 500);
}

Test(trend, names_the_step_at_which_each_lock_changed)
{
	make_builds();

	struct json_object *trend = sh_json("lprof trend --format json a b c d");
	struct json_object *steps = json_at(trend, "/rows/0/steps");

	cr_assert_eq(json_int(trend, "/schema"), 1);
	cr_assert_str_eq(json_string(trend, "/normalize"), "work");
	cr_assert_str_eq(json_string(trend, "/sets/2/name"), "c");
	cr_assert_eq(json_int(trend, "/sets/2/runs"), 3);
	cr_assert_eq(json_double(trend, "/sets/2/throughput/value"), 500);
	cr_assert_str_eq(json_string(trend, "/rows/0/lockname"), "files.lock");
	cr_assert_float_eq(json_double(trend, "/rows/0/values/0"), 0.202 * FAKE_PERIOD, 1e-6);
	cr_assert_eq(json_object_array_length(steps), 1);
	cr_assert_str_eq(json_string(steps, "/0/from"), "b");
	cr_assert_str_eq(json_string(steps, "/0/to"), "c");
	cr_assert_str_eq(json_string(steps, "/0/verdict"), "regressed");
	cr_assert_null(json_at(trend, "/rows/0/drift"));
	cr_assert_eq(json_object_array_length(json_at(trend, "/rows/1/steps")), 0);
	cr_assert_str_eq(json_string(trend, "/throughput/steps/0/verdict"), "regressed");

	assert_contains(sh_ok("lprof trend a b c d"),
			"files.lock regressed between b and c (3.00x).");
	assert_contains(sh_ok("lprof trend --format markdown a b c d"),
			"Throughput fell between b");
	assert_contains(sh_ok("lprof trend --format csv a b c d"),
			"\nfiles.lock,c,3,ns/op,151500,");
	assert_contains(sh_ok("lprof trend a b"), "No change was detected");
}

Test(trend, by_function_a_rename_is_neither_step_nor_drift)
{
	make_builds();

	struct json_object *row =
		row_of(sh_json("lprof trend --sort symbol --format json a b b"), "file_close_fd");

	cr_assert_eq(json_object_array_length(json_at(row, "/steps")), 0);
	cr_assert_null(json_at(row, "/drift"));
	cr_assert_str_eq(json_string(row, "/moves/0/moved_from"), "close_fd");
}

Test(trend, finds_a_drift_that_no_step_shows)
{
	for (unsigned int i = 0; i < 8; i++) {
		char name[] = { '1' + i, '\0' };

		make_runs(name, { { SPIN "alloc_fd", 200 + 15 * i } }, 3);
	}

	struct json_object *trend = sh_json("lprof trend --format json ?");

	cr_assert_str_eq(json_string(trend, "/normalize"), "share");
	cr_assert_eq(json_object_array_length(json_at(row_of(trend, "alloc_fd"), "/steps")), 0);
	cr_assert_str_eq(json_string(row_of(trend, "alloc_fd"), "/drift/verdict"), "regressed");
	assert_contains(sh_ok("lprof trend ?"), "alloc_fd drifted up over the whole series");
	cr_assert_leq(atoi(sh_ok("lprof trend ? | wc -L")), 100);
}

Test(trend, says_where_throughput_stops_scaling_and_which_lock_grows)
{
	const struct {
		const char *labels;
		unsigned int spinning;
		double work;
	} sets[] = { { "threads=16", 900, 3600 },
		     { "threads=2", 20, 1900 },
		     { "threads=1", 10, 1000 },
		     { "threads=4", 60, 3700 } };

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
		make_runs("runs",
			  { { SPIN "alloc_fd", sets[i].spinning, "hot.lock" },
			    { SPIN "other", sets[i].work / 50, "flat.lock" } },
			  3, .work = sets[i].work, .labels = sets[i].labels,
			  .command = sets[i].labels, .append = true);

	struct json_object *trend = sh_json("lprof trend --by threads --format json runs");

	cr_assert_str_eq(json_string(trend, "/by"), "threads");
	cr_assert_str_eq(json_string(trend, "/sets/3/name"), "16");
	cr_assert_str_eq(json_string(trend, "/scaling/stops_at"), "4");
	cr_assert_eq(json_object_array_length(json_at(trend, "/scaling/growing")), 1);
	cr_assert_str_eq(json_string(trend, "/scaling/growing/0/lockname"), "hot.lock");
	cr_assert_str_eq(json_string(trend, "/warnings"), "[ ]");
	assert_contains(sh_ok("lprof trend --by threads runs"), "stops scaling at threads=4");
	assert_contains(sh_ok("rm runs/*=16?.data; lprof trend --by threads runs"), "still scales");
	assert_contains(sh("lprof trend --by size runs").err, "has no label 'size'");
	assert_contains(sh("lprof trend --by kernel runs").err, "two values or more");
	cr_assert_eq(sh("lprof trend runs").status, 2);
}

Test(trend, noisy_runs_are_not_said_to_scale)
{
	const char *const labels[] = { "threads=1;n=1", "threads=1;n=2", "threads=2;n=1",
				       "threads=2;n=2" };
	const double work[] = { 700, 1300, 1000, 1800 };

	for (size_t i = 0; i < G_N_ELEMENTS(work); i++)
		make_runs("runs", { { SPIN "alloc_fd", 10 } }, 1, .work = work[i],
			  .labels = labels[i], .append = true);
	assert_contains(sh_ok("lprof trend --by threads runs"),
			"vary too much to tell whether throughput scales beyond threads=1");
}

Test(trend, labels_sort_as_numbers_or_as_versions)
{
	const char *const labels[] = { "v=6.12;x=0.5;k=6.9.0", "v=6.9;x=0.25;k=6.12.0",
				       "v=5.10;x=10;k=6.12.0-rc2" };
	const char *const orders[][2] = { { "v", "5.10 6.9 6.12\n" },
					  { "x", "0.25 0.5 10\n" },
					  { "k", "6.9.0 6.12.0-rc2 6.12.0\n" } };

	for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
		make_runs("runs", { { SPIN "alloc_fd", 10 } }, 1, .labels = labels[i],
			  .append = true);
	for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
		cr_assert_str_eq(sh_ok("lprof trend --by %s --format json runs | jq -r "
				       "'.sets[].name' | xargs",
				       orders[i][0]),
				 orders[i][1]);
}

Test(trend, the_page_has_curves_intervals_and_runs)
{
	g_autoptr(Browser) browser = browser_create();

	make_builds();
	sh_ok("lprof trend --format html a b c d > trend.html");
	browser_open(browser, "trend.html");
	assert_page(browser, "texts('#rows h3')", "files.lock|</script>.mutex");
	assert_page(browser, "one('.curve', 'files.lock').querySelectorAll('.run').length", "12");
	assert_page(browser, "all('#rows .interval').length", "8");
	assert_page(browser, "texts('#rows .regressed text')", "▲ 3.00x");
	browser_hover(browser, "one('.curve', 'files.lock').querySelector('.run:last-child')");
	assert_page(browser, "texts('#tooltip div')", "153 µs|d/3.data");
}

#define RECORD "lprof record -q -e cpu-clock -g --depth 2 --repeat 1 -o runs "

Test(live_trend, takes_labels_counts_and_rates_from_the_recorder)
{
	need_kernel_sampling();
	sh_ok(RECORD "--label n=1 --label 'note=a b' --work 'done ([0-9]+)' -- sh -c 'locks dup -d "
		     "0.2; echo done 100 >&2'");
	sh_ok(RECORD "--label n=2 --rate 'rate ([0-9.]+)' -- sh -c 'locks dup -d 0.1; echo rate "
		     "1.5k; echo rate 7 >&2'");

	struct json_object *trend = sh_json("lprof trend --by n --format json runs");

	cr_assert_eq(json_double(trend, "/sets/0/work"), 100);
	cr_assert_leq(json_double(trend, "/sets/0/throughput/value"), 100 / 0.2);
	cr_assert_eq(json_double(trend, "/sets/1/throughput/value"), 1500);
	assert_contains(json_string(trend, "/sets/1/command"), "sh -c locks dup");
	cr_assert_eq(sh(RECORD "--label n -- true").status, 2);
	cr_assert_eq(sh(RECORD "--label n=1 --label n=2 -- true").status, 2);
}

Test(live_trend, throughput_is_over_the_commands_time_and_not_the_recordings)
{
	need_kernel_sampling();
	sh_ok(RECORD "--delay 300 --work '([0-9]+) operations' -- locks dup -d 0.6");

	struct json_object *side = json_at(sh_json("lprof diff --format json runs runs"), "/base");

	cr_assert_leq(json_double(side, "/throughput"), json_double(side, "/work") / 0.6);
}
