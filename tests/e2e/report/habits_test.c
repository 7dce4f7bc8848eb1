/* What a perf user types. */
#include <math.h>

#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define MS 1000000

/* A hundred samples, one every 10 ms from 2 s on. */
static void setup(void)
{
	static const char *const stacks[] = { "f g main", "f g main", "f h main", "f h" };
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event(fake, "cycles");
	fake_comm(fake, 100, 100, "alpha");
	fake_comm(fake, 200, 200, "beta");
	for (uint64_t i = 0; i < 100; i++)
		fake_sample(fake, .stack = i < 80 ? stacks[i % 4] : "work main",
			    .pid = i < 60 ? 100 : 200, .time = (2000 + 10 * i) * MS, .period = 10);
	fake_save(fake, "perf.data");
}

TestSuite(habits, .init = setup);

static const char *rows(const char *options)
{
	return sh_ok("lprof report -q %s | tr -s ' ' | sed 's/^ //'", options);
}

Test(habits, fields_choose_the_columns_and_the_rows)
{
	cr_assert_str_eq(rows("-F sym,sample,period"), "f 80 800\nwork 20 200\n");
	cr_assert_str_eq(rows("-F overhead,comm"), "60.00% alpha\n40.00% beta\n");
	cr_assert_str_eq(rows("-F +period -s sym"), "80.00% 800 f\n20.00% 200 work\n");
	cr_assert_str_eq(rows("-F overhead_children,sym -S main"), "100.00% main\n");
	assert_contains(sh("lprof report -F weight").err, "'weight' is not a field");
}

Test(habits, paths_are_listed_flat_or_folded)
{
	cr_assert_str_eq(rows("-s sym -S f -g folded,count"),
			 "100.00% f\n40 f;g;main\n20 f;h;main\n20 f;h\n");
	cr_assert_str_eq(rows("-s sym -S f -g flat,caller,30"), "100.00% f\n50.00% main\ng\nf\n");
}

Test(habits, absolute_shares_are_of_all_samples_whatever_the_filter)
{
	cr_assert_str_eq(rows("-s sym -c beta"), "50.00% f\n50.00% work\n");
	cr_assert_str_eq(rows("-s sym -c beta --percentage absolute"), "20.00% f\n20.00% work\n");
	cr_assert_str_eq(rows("-s sym -S work --percentage absolute"), "20.00% work\n");
}

Test(habits, rows_by_time_come_in_its_order)
{
	cr_assert_str_eq(rows("-F time,sample,sym --time-quantum 500ms"),
			 "2.000000 50 f\n2.500000 30 f\n2.500000 20 work\n");
	cr_assert_str_eq(sh_ok("lprof report -q -s time | wc -l"), "10\n");
}

Test(habits, spans_in_percent_part_the_samples)
{
	cr_assert_str_eq(rows("-F sample,sym --time 10%-50%"), "40 f\n");
	for (int parts = 2; parts <= 5; parts++) {
		int64_t sum = 0;

		for (int part = 1; part <= parts; part++)
			sum += json_int(sh_json("lprof report --format json --time %g%%/%d",
						ceil(100.0 / parts), part),
					"/events/0/samples");
		cr_assert_eq(sum, 100);
	}
	assert_contains(sh("cat perf.data | lprof report -i - --time 0%%-50%%").err, "a pipe");
}

Test(habits, a_value_is_spelled_the_same_in_every_command)
{
	cr_assert_str_eq(rows("-s sym --percent-limit 50% --format text"), "80.00% f\n");
	sh_ok("lprof latency --format table --help && lprof diff --format text perf.data "
	      "perf.data");
}

Test(habits, an_empty_table_says_why)
{
	assert_contains(sh_ok("lprof report --percent-limit 90"),
			"No row reaches --percent-limit 90; the largest has 80.00%.");
	assert_contains(sh_ok("lprof report --only-locks"), "No sample is in lock code");
	assert_lacks(sh_ok("lprof report --only-locks"), "Symbol\n");
}

Test(habits, what_only_perf_does_gets_one_line)
{
	static const char *const cases[][2] = {
		{ "stat true", "perf stat" },	      { "c2c record", "perf c2c" },
		{ "lock contention", "lprof locks" }, { "ftrace latency -T f", "lprof latency" },
		{ "record -b true", "branch" },	      { "record --off-cpu true", "lprof latency" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof %s", cases[i][0]);

		cr_assert_eq(outcome.status, 2);
		assert_contains(outcome.err, cases[i][1]);
		cr_assert_str_eq(strchr(outcome.err, '\n'), "\n");
	}
}

Test(habits, a_sliver_of_time_with_interrupts_off_gets_no_note)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd", .repeat = 98);
	fake_sample(fake, .stack = "_raw_spin_unlock_irq eventfd_read", .repeat = 2);
	fake_save(fake, "perf.data");
	assert_lacks(sh_ok("lprof report --lock-parent"), "of the release time");
	assert_contains(sh_ok("lprof report --lock-parent --symbols eventfd_read"),
			"100% of the release time");
}

Test(habits, a_wrong_word_gets_a_list_of_the_right_ones)
{
	assert_contains(sh("lprof report --format xml").err, "takes table, json or csv, not 'xml'");
}

Test(habits, top_hides_the_kernel_or_user_space)
{
	const char *top = "lprof top -e cpu-clock --stdio -E 0 -s dso";

	need_kernel_sampling();
	assert_lacks(sh_ok("%s -K -- locks dup -d 0.2", top), "[kernel.kallsyms]");

	const char *kernel = sh_ok("%s -U -- locks dup -d 0.2", top);

	assert_contains(kernel, "[kernel.kallsyms]");
	assert_lacks(kernel, "libc");
}

Test(habits, source_paths_start_at_the_root_of_the_tree)
{
	need_kernel_sampling();
	sh_ok("build_like_a_kernel && lprof record -q -e cpu-clock:u -- out/prog");
	assert_contains(rows("-s srcline"), " net/core/sock.c:2\n");
	assert_contains(rows("-s srcfile"), " net/core/sock.c\n");
	assert_contains(sh_ok("lprof annotate main"), "; net/core/sock.c:2");
	cr_assert_str_eq(json_string(sh_json("lprof report -s srcline --format json"),
				     "/events/0/rows/0/srcpath"),
			 "net/core/sock.c");
}
