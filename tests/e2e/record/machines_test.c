/* Machines that are not at hand, made of a false sysfs and tests/fixtures/fake_pmu.c. */
#include "tests/support/shell.h"

/* `sh machine MODE COMMAND...` runs COMMAND on CPUs 0 to 255, of which 100 and 101 are offline. */
static void make_machine(void)
{
	need_kernel_sampling();
	if (sh("unshare -m true").status)
		cr_skip_test("a false sysfs takes a mount namespace");
	sh_ok("cc -D_GNU_SOURCE -shared -fPIC -o pmu.so $ROOT/tests/fixtures/fake_pmu.c -ldl && "
	      "echo 0-99,102-255 >online && for kind in 0 1; do mkdir -p devices/armv8_$kind && "
	      "echo $((8 + kind)) >devices/armv8_$kind/type && "
	      "seq -s, $kind 2 255 >devices/armv8_$kind/cpus; done");
	cr_assert(g_file_set_contents(
		"machine",
		"exec unshare -m sh -c '\n"
		"mount --bind online /sys/devices/system/cpu/online &&\n"
		"mount --bind devices /sys/bus/event_source/devices &&\n"
		"FAKE_PMU=$0 LD_PRELOAD=./pmu.so \\\n"
		"ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 exec \"$@\"' \"$@\"\n",
		-1, NULL));
}

TestSuite(live_machines, .init = make_machine, .timeout = 120);

static void assert_one_event(const char *mode, const char *options, const char *name)
{
	sh_ok("sh machine %s lprof record --depth 2 -F 50 -m 16 %s crowd busy x 0.2", mode,
	      options);

	struct json_object *report = sh_json("lprof report --format json");

	cr_assert_eq(json_object_array_length(json_at(report, "/events")), 1);
	cr_assert_str_eq(json_string(report, "/events/0/name"), name);
	cr_assert(json_row(json_at(report, "/events/0/rows"), "symbol", "busy_loop"));
}

Test(live_machines, both_kinds_of_256_cpus_are_sampled_as_one_event)
{
	assert_one_event("new", "-e cycles:uP", "cycles:uP");
	assert_contains(sh("sh machine new lprof record -m 1 -e cycles:upp true").err, "use :P");
}

Test(live_machines, kernel_that_cannot_be_told_the_kind_of_core_still_gives_cycles)
{
	assert_one_event("old", "", "cycles");
}

Test(live_machines, closed_kernel_names_the_level_that_shows_its_locks)
{
	need_program("setpriv");

	struct outcome outcome = sh(
		"chmod 777 . && cp $BUILD/lprof . && echo 4 >paranoid && sh machine closed sh -c '"
		"mount --bind paranoid /proc/sys/kernel/perf_event_paranoid && "
		"setpriv --reuid 65534 ./lprof record true'");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "perf_event_paranoid=1");
	assert_lacks(outcome.err, "CAP_PERFMON");
}

Test(live_machines, command_needs_few_descriptors_for_each_cpu)
{
	sh_ok("ulimit -n 1024; sh machine new lprof record -m 1 -F 10 -e cycles:u true");
}

Test(live_machines, event_that_no_chosen_cpu_has_is_refused)
{
	struct outcome outcome =
		sh("sh machine new lprof record -m 1 -e armv8_1/cycles/ -C 0 true");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "none of the chosen CPUs");
}
