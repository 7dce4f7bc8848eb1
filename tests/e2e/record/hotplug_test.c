#include "tests/support/shell.h"

static void set_up(void)
{
	need_root();
	need_two_cpus();
	if (!g_getenv("LPROF_TEST_HOTPLUG"))
		cr_skip_test("it takes a CPU offline, which only a guest of the lab may do");
}

TestSuite(live_hotplug, .init = set_up);

Test(live_hotplug, a_cpu_that_comes_online_is_sampled)
{
	static const char *const cases[] = {
		"back -a -e cpu-clock", "back -a -e cpu-clock,page-faults",
		"back -e cpu-clock",	"away -a -e cpu-clock --overwrite",
		"away -e cpu-clock",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct json_object *report = sh_json("record_across_hotplug %s", cases[i]);

		cr_assert_eq(json_int(report, "/events/0/rows/0/cpu"), 1, "%s", cases[i]);
		cr_assert_gt(json_int(report, "/events/0/samples"), 50, "%s", cases[i]);
	}
}
