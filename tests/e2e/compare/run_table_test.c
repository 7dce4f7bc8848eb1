#include "tests/support/fake_runs.h"

#define EXPORT "lprof export --format runs "
#define RWSEM "rwsem_spin_on_owner rwsem_down_write_slowpath down_write "

/* A spinlock inside a sleeping lock, and one behind a wrapper, have other parents by class. */
static void make_side(const char *folder, unsigned int hot, const char *closer, double work)
{
	g_autofree char *closing = g_strconcat(SPIN, closer, " sys_close", NULL);

	make_runs(folder,
		  { { closing, 200 },
		    { RWSEM "write_iter", hot },
		    { SPIN "rwsem_wake up_write write_iter", hot / 2 },
		    { "_raw_spin_unlock raw_spin_rq_unlock =tick", 50 } },
		  4, "each", .work = work);
	sh_ok(EXPORT "-i %s -o %s.csv", folder, folder);
}

static void make_sides(void)
{
	make_side("old", 100, "close_fd", 1000.5);
	make_side("new", 400, "file_close_fd", 700.25);
}

Test(run_table, gives_the_verdicts_of_its_recordings)
{
	const char *const options[] = { "",
					"--locks sleep",
					"--locks spin,sleep",
					"--locks all",
					"--locks text",
					"--only-spinning",
					"--normalize work --symbols write_iter" };

	make_sides();
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		const char *expected = sh_ok("verdicts %s old new", options[i]);

		assert_contains(expected, "regressed");
		cr_assert_str_eq(sh_ok("verdicts %s old.csv new.csv", options[i]), expected, "%s",
				 options[i]);
	}
	cr_assert_str_eq(sh_ok("cat new.csv | verdicts <(cat old.csv) -"),
			 sh_ok("verdicts old - <new.csv"));
	cr_assert_str_eq(sh_ok("lprof trend --format csv old.csv new.csv | sed s/.csv//"),
			 sh_ok("lprof trend --format csv old new"));
}

Test(run_table, keeps_lock_names_and_labels)
{
	make_runs("runs", { { SPIN "close_fd", 100, "a.lock" } }, .labels = "n=1;x=y,z",
		  .append = true);
	make_runs("runs", { { SPIN "drop_fd", 400, "a.lock" } }, .labels = "n=2", .append = true);

	const char *trend = sh_ok(EXPORT "-i runs | lprof trend --by n -");

	assert_contains(trend, "a.lock regressed between n=1 and 2");
	cr_assert_str_eq(trend, sh_ok("lprof trend --by n runs"));
}

Test(run_table, adds_up_to_the_report)
{
	make_side("old", 100, "close_fd", 0);

	struct json_object *report =
		sh_json("lprof report --only-locks --locks all --format json -i old");
	int64_t samples = json_int(
		json_row(json_at(report, "/events/0/rows"), "symbol", "write_iter"), "/samples");

	cr_assert(g_str_has_prefix(sh_ok("cat old.csv"),
				   "host,kernel,boot,run,start,lockname,symbol,samples,period,"));
	cr_assert_eq(
		atoi(sh_ok("awk -F, '$7 == \"write_iter\" { n += $8 } END { print n }' old.csv")),
		samples);
	cr_assert_str_eq(sh_ok("cp -a old moved; " EXPORT "-i moved | cut -d, -f4"),
			 sh_ok("cut -d, -f4 old.csv"));
}

Test(run_table, a_run_without_lock_time_counts)
{
	make_runs("quiet", { { "copy_page", 10 } });
	make_runs("busy", { { SPIN "alloc_fd", 300 } });

	struct json_object *diff = sh_json(EXPORT "-i quiet | lprof diff --format json - busy");

	cr_assert_eq(json_int(diff, "/base/runs"), 5);
	cr_assert_eq(json_object_array_length(json_at(diff, "/rows")), 1);
	assert_verdict(diff, "alloc_fd", "regressed");
}

Test(run_table, survives_databases_and_spreadsheets)
{
	const char *const programs[] = { "windows",    "quoting", "german",	   "tabs",
					 "reordering", "sorting", "loading-twice", "titling" };

	make_sides();

	const char *expected = sh_ok("verdicts old.csv new.csv");

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		cr_assert_str_eq(sh_ok("saved_by %s new.csv | verdicts old.csv -", programs[i]),
				 expected, "%s", programs[i]);
}

Test(run_table, what_is_wrong_with_one_is_named)
{
	const char *const cases[][2] = {
		{ "tail -n +2", "lacks the header" },
		{ "cut -d, -f1-14,16-", "value in the column 'locks'" },
		{ "head -1", "without a run" },
		{ "head -c -30", "cut short" },
		{ "cut -d, -f1-9", "no column 'total_period'" },
		{ "sed 1s/dso/period/", "two columns are called 'period'" },
		{ "sed '2s/,50000000,/,\"50,000,000\",/'",
		  "line 2: '50,000,000' in the column 'period'" },
		{ "sed 2s/,200,/,-200,/", "'-200' in the column 'samples'" },
		{ "sed 2s/,200,/,,/", "must both have a value" },
		{ "sed 2s/,close_fd/,\\\"close_fd/", "quote is never closed" },
		{ "iconv -t UTF-16", "not UTF-8" },
	};

	make_side("old", 100, "close_fd", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome =
			sh("%s old.csv >bad.csv; lprof diff --fail-on-regression old bad.csv",
			   cases[i][0]);

		cr_assert_eq(outcome.status, 125, "%s", cases[i][0]);
		assert_contains(outcome.err, cases[i][1]);
	}
	assert_contains(sh("lprof diff --comms a old.csv old.csv").err, "no samples to filter");
	assert_contains(sh("lprof diff --sort comm old.csv old.csv").err, "no column 'comm'");
	assert_contains(sh("lprof diff -e cycles old.csv old.csv").err, "no event 'cycles'");
}

Test(run_table, edited_cells_give_the_same_rows_or_a_message)
{
	const char *diff = "| lprof diff --sort lockname --format csv runs -";

	make_runs("runs",
		  { { SPIN "alloc_fd", 200, "[spinlock in a]" }, { SPIN "dup_fd", 90, "b.lock" } },
		  2);
	sh_ok(EXPORT "-i runs -o runs.csv");

	struct outcome clean = sh("cat runs.csv %s", diff);
	struct outcome pasted = sh("sed 's/ in a/\\xc2\\xa0in a/; s/,4,/,4.0,/' runs.csv %s", diff);

	assert_contains(clean.out, "[spinlock in a]");
	cr_assert_str_eq(pasted.out, clean.out);
	cr_assert_str_eq(pasted.err, clean.err);
	assert_contains(sh("sed 2s/^/x/ runs.csv %s", diff).err, "under several hosts or boots");
	assert_contains(sh("awk -F, -v OFS=, 'NR > 1 { $6 = \"\" } 1' runs.csv %s", diff).err,
			"has no lock names");
}

Test(run_table, each_boot_of_each_host_is_one_unit)
{
	allow_many_interned_strings();

	struct json_object *diff = sh_json(
		"lprof diff --sort lockname --format json <(fleet 1 950 1) <(fleet 951 50 2)");

	cr_assert_eq(json_int(diff, "/base/runs"), 1900);
	cr_assert_eq(json_int(diff, "/base/boots"), 950);
	cr_assert_str_eq(json_string(diff, "/rows/0/lockname"), "lock0");
	cr_assert_str_eq(json_string(diff, "/rows/0/verdict"), "regressed");
	cr_assert_str_eq(json_string(diff, "/rows/1/verdict"), "unchanged");
}
