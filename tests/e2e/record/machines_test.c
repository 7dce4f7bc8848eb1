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

static const char *said(const char *mode, const char *options)
{
	return sh("on_machine %s lprof record -m 1 -F 10 -C 0 %s true", mode, options).err;
}

static const char *said_of_task(const char *mode, const char *event)
{
	return sh("on_machine %s lprof record -m 1 -F 10 -e %s true", mode, event).err;
}

Test(live_machines, ibs_is_precise_on_whole_cpus_and_says_where_it_is_not)
{
	static const char *const events[] = { "cycles:p", "cycles:P" };

	need_program("perf");
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		sh_ok("on_machine ibs lprof record -m 1 -F 10 -C 0 -e %s true", events[i]);
		assert_contains(sh_ok("perf evlist -v"), "precise_ip: 1");
	}
	assert_contains(said_of_task("ibs", "cycles:p"), "record with -a");
	assert_contains(said_of_task("ibs", "cycles:P"), "precisely only with -a");
	assert_contains(said("ibs", "-e cycles:kp"), "without :u, :k");
}

Test(live_machines, kernel_without_ksymbol_records_still_gives_cycles)
{
	assert_one_event("rhel8", "", "cycles");
}

Test(live_machines, event_that_the_pmu_lacks_is_not_blamed_on_a_missing_pmu)
{
	assert_contains(said("new", "-e branch-misses"), "PMU does not have");
	assert_contains(said("new", "-e armv8_0/event=0x13/"), "PMU does not have");
	assert_contains(said("new", "-e counted_only"), "but not sample");
}

Test(live_machines, list_has_the_aliases_that_can_be_sampled)
{
	cr_assert_str_eq(sh_ok("on_machine new lprof list --raw-dump pmu"),
			 "armv8_0/cpu_cycles/\n");
	sh_ok("on_machine new lprof record -m 1 -F 10 -e armv8_0/cpu_cycles/ true");
}

#ifdef __x86_64__ /* libpfm4 has only the events of the architecture that it is built for */
Test(live_machines, vendors_names_are_listed)
{
	/* A newer libpfm4 wants the core's PMU to be there, and knows one by these files. */
	sh_ok("mkdir devices/cpu && echo 4 | tee devices/cpu/{type,perf_event_mux_interval_ms}");
	assert_contains(sh_ok("LIBPFM_FORCE_PMU=skl on_machine new lprof list --raw-dump vendor"),
			"\nmem_load_retired.l3_miss\n");
}
#endif

Test(live_machines, guests_of_xen_and_hyper_v_get_a_larger_reserve)
{
	need_program("perf");

	int plain = atoi(strchr(sh_ok("reserve_with_clocks 'kvm-clock tsc'"), ' '));

	cr_assert_eq(atoi(strchr(sh_ok("reserve_with_clocks 'xen tsc'"), ' ')), plain + 4);
	cr_assert_eq(atoi(strchr(sh_ok("reserve_with_clocks hyperv_clocksource_tsc_page"), ' ')),
		     plain + 4);
	cr_assert_eq(atoi(strchr(sh_ok("reserve_with_clocks xen --lock-reserve 5"), ' ')), 7);
}

Test(live_machines, each_member_of_a_group_samples)
{
	static const char *const targets[] = { "", "-a", "-D 1" };

	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
		sh_ok("lprof record %s -e '{software/config=0/,task-clock}:u' crowd busy x 0.2",
		      targets[i]);

		struct json_object *report = sh_json("lprof report --format json");

		cr_assert_str_eq(json_string(report, "/events/0/name"), "software/config=0/u");
		cr_assert_gt(json_int(report, "/events/0/samples"), 0);
		cr_assert_gt(json_int(report, "/events/1/samples"), 0, "%s", targets[i]);
	}
}
