/* perf's own report and script are the oracle, on perf's own recordings. */
#include "tests/support/shell.h"

static void setup(void)
{
	need_program("perf");
	need_program("jq");
	need_kernel_sampling();
}

TestSuite(live_oracle, .init = setup);

/*
 * Compares "count file function" for what both name. perf also names the padding after a function,
 * and may choose another of its aliases, so rows are matched by their counts within each file.
 */
static void assert_counts_equal_perfs(void)
{
	sh_ok("perf_counts >perf.txt && lprof_counts >lprof.txt");

	int total = atoi(sh_ok("awk '{ n += $3 } END { print n }' perf.txt"));
	int equal = atoi(sh_ok("comm -12 perf.txt lprof.txt | awk '{ n += $3 } END { print n }'"));

	cr_assert_gt(total, 500);
	cr_assert_geq(equal, total * 0.99, "%d of %d:\n%s", equal, total,
		      sh("diff perf.txt lprof.txt").out);
}

Test(live_oracle, counts_equal_perfs_on_a_fork_heavy_workload)
{
	sh_ok("perf record -o perf.data -q -N -e cpu-clock -F 10000 -- "
	      "bash -c 'for i in {1..200}; do (/bin/true; seq 2000 | sort -r >/dev/null); done'");
	assert_counts_equal_perfs();
}

Test(live_oracle, counts_equal_perfs_on_a_many_library_workload)
{
	sh_ok("perf record -o perf.data -q -N -e cpu-clock -F 10000 -g -- "
	      "bash -c 'for i in {1..25}; do perf --version; clang --version; done'");
	assert_counts_equal_perfs();
}

Test(live_oracle, script_prints_what_perf_script_prints)
{
	/* perf drops a whole chain if a stray user frame looks like a marker. */
	static const char *const recordings[] = { "", "-g --kernel-callchains",
						  "-a -g --kernel-callchains" };

	for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
		sh_ok("perf record -o perf.data -q -N -e cpu-clock:k %s -- locks dup -d 0.1",
		      recordings[i]);
		sh_ok("kernel_frames perf && kernel_frames lprof && diff perf.txt lprof.txt >&2");
	}
	assert_contains(sh_ok("lprof script"), " ([kernel.kallsyms])\n\tffffffff");
}

Test(live_oracle, group_members_get_their_own_periods)
{
	sh_ok("perf record -o perf.data -q -N -e '{cpu-clock,page-faults}:S' -- bash -c 'seq "
	      "300000 | sort' "
	      ">/dev/null");

	struct json_object *report = sh_json("lprof report --format json");
	const char *faults = sh_ok("perf script -i perf.data -F event,period | awk '/page-faults/ "
				   "{ n += $1 } END { print n }'");

	cr_assert_gt(atoi(faults), 0);
	cr_assert_eq(json_int(report, "/events/1/period"), atoi(faults));
}
