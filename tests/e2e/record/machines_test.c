/* Machines that are not at hand, made of a false sysfs and tests/fixtures/fake_pmu.c. */
#include "tests/support/shell.h"

static void make_machine(void)
{
	need_kernel_sampling();
	need_mount_namespace();
	sh_ok("make_machine");
}

TestSuite(live_machines, .init = make_machine, .timeout = 120);

static void assert_one_event(const char *mode, const char *options, const char *name)
{
	sh_ok("on_machine %s lprof record --depth 2 -F 50 -m 16 %s crowd busy x 0.2", mode,
	      options);

	struct json_object *report = sh_json("lprof report --format json");

	cr_assert_eq(json_object_array_length(json_at(report, "/events")), 1);
	cr_assert_str_eq(json_string(report, "/events/0/name"), name);
	cr_assert(json_row(json_at(report, "/events/0/rows"), "symbol", "busy_loop"));
}

Test(live_machines, both_kinds_of_256_cpus_are_sampled_as_one_event)
{
	assert_one_event("new", "-e cycles:uP", "cycles:uP");
	assert_contains(sh("on_machine new lprof record -m 1 -e cycles:upp true").err, "use :P");
}

Test(live_machines, kernel_that_cannot_be_told_the_kind_of_core_still_gives_cycles)
{
	assert_one_event("old", "", "cycles");
}

Test(live_machines, closed_kernel_names_the_level_that_shows_its_locks)
{
	need_program("setpriv");

	struct outcome outcome = sh(
		"chmod 777 . && cp $BUILD/lprof . && echo 4 >paranoid && on_machine closed sh -c '"
		"mount --bind paranoid /proc/sys/kernel/perf_event_paranoid && "
		"setpriv --reuid 65534 ./lprof record true'");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "perf_event_paranoid=1");
	assert_lacks(outcome.err, "CAP_PERFMON");
}

Test(live_machines, command_needs_few_descriptors_for_each_cpu)
{
	sh_ok("ulimit -n 1024; on_machine new lprof record -m 1 -F 10 -e cycles:u true");
}

Test(live_machines, event_that_no_chosen_cpu_has_is_refused)
{
	struct outcome outcome =
		sh("on_machine new lprof record -m 1 -e armv8_1/cycles/ -C 0 true");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "none of the chosen CPUs");
}
