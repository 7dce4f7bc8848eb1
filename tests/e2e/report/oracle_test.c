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
	sh_ok("perf report -i perf.data --stdio --no-children -g none -F sample,dso,sym -w "
	      "12,60,200 "
	      "2>/dev/null | "
	      "awk '$1 + 0 > 0 && $4 !~ /^0x/ && $4 !~ /^0+$/ { n[$2 \" \" $4] += $1 } "
	      "END { for (k in n) print k, n[k] }' | sort > perf.txt");
	sh_ok("lprof report --format json | jq -r '.events[0].rows[] | select(.symbol != "
	      "\"[unknown]\") | "
	      "\"\\(.dso) \\(.symbol) \\(.samples)\"' | sort > lprof.txt");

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
		/* Without names, since a function may have several. */
		sh_ok("strip() { grep -vP '^\\t(?!ffffffff)' | sed -E 's/(ffffffff[0-9a-f]{8}) "
		      ".*/\\1/'; }; "
		      "perf script -i perf.data -c locks-dup | strip > perf.txt; lprof script -c "
		      "locks-dup | strip > "
		      "lprof.txt; "
		      "test -s perf.txt && diff perf.txt lprof.txt >&2");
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
