#include "tests/support/shell.h"

#define DEPS "PATH=~/mock:$PATH \"$ROOT/scripts/deps\" "

Test(scripts, deps_installs_only_what_is_missing_and_says_so)
{
	sh_ok("mock_package_tools");
	cr_assert_str_empty(sh(DEPS "build").err);
	sh_ok("test ! -e apt.log");

	struct outcome outcome = sh(DEPS "build test bench");

	cr_assert_eq(outcome.status, 0);
	assert_contains(outcome.err, ": jq\n");
	assert_contains(sh_ok("cat apt.log"), "--no-install-recommends jq\n");

	outcome = sh("APT_STATUS=100 " DEPS "test");
	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "As root, run: apt-get install jq");
	cr_assert_eq(sh(DEPS "nonsense").status, 2);
}

Test(scripts, the_demos_bundled_recording_has_lock_callers)
{
	struct json_object *report =
		sh_json("lprof report --lock-parent --format json -i \"$ROOT/scripts/demo.data\"");

	cr_assert_gt(json_int(json_row(json_at(report, "/events/0/rows"), "symbol", "alloc_fd"),
			      "/lock_samples"),
		     0);
	cr_assert_eq(json_int(report, "/events/0/cut_off"), 0);
}

Test(scripts, the_workload_does_as_many_operations_as_it_is_told)
{
	assert_contains(sh_ok("locks -t 3 -n 10"), "150 operations in ");
	assert_contains(sh_ok("locks deep -t 2 -n 7"), "14 operations in ");
	cr_assert_neq(sh("locks nonsense").status, 0);
}
