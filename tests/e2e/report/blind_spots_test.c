/* What an event could not see. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define BLIND "cannot see code that runs with interrupts off"

static void save(const char *arch, const char *event, bool has_nmi, const char *stack)
{
	g_autoptr(FakeRecording) fake = fake_create();

	g_free(fake->header->arch);
	fake->header->arch = g_strdup(arch);
	fake->header->identity->pmu_has_nmi = has_nmi;
	fake_event(fake, event);
	fake_sample(fake, .stack = stack, .repeat = 100);
	fake_save(fake, "perf.data");
}

Test(blind_spots, every_command_says_so_even_without_a_lock_sample)
{
	static const char *const commands[] = {
		"report",
		"report --only-locks --format json",
		"script",
		"export --format folded",
		"diff --lock-parent perf.data perf.data",
	};

	save("aarch64", "cycles", false, "eventfd_write vfs_write");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		const char *said = sh_ok("lprof %s 2>&1", commands[i]);

		assert_contains(said, BLIND);
		assert_contains(said, "gicv3_pseudo_nmi");
	}
}

Test(blind_spots, only_an_event_without_an_nmi_has_one)
{
	save("aarch64", "cycles", true, "eventfd_write vfs_write");
	assert_lacks(sh("lprof report").err, BLIND);
	save("x86_64", "cycles", false, "eventfd_write vfs_write");
	assert_lacks(sh("lprof report").err, BLIND);
	save("x86_64", "cpu-clock", true, "eventfd_write vfs_write");
	assert_contains(sh("lprof report").err, BLIND);
}

Test(blind_spots, release_time_of_a_pmu_without_an_nmi_ran_with_interrupts_off)
{
	const char *report = "lprof report --lock-parent --format json";

	save("aarch64", "cycles", false, "_raw_spin_unlock_irq eventfd_write");
	cr_assert_eq(json_int(sh_json("%s", report), "/events/0/rows/0/irqs_off_period"),
		     100 * FAKE_PERIOD);
	save("aarch64", "cycles", true, "_raw_spin_unlock_irq eventfd_write");
	cr_assert_eq(json_int(sh_json("%s", report), "/events/0/rows/0/irqs_off_period"), 0);
}

Test(blind_spots, throttling_gets_advice_if_it_matters)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .repeat = 10);
	fake_sideband(fake, (struct sideband){ PERF_RECORD_THROTTLE });
	fake_save(fake, "perf.data");
	assert_contains(sh("lprof report").err, "perf_event_max_sample_rate");
	assert_contains(sh_ok("lprof diff perf.data perf.data 2>&1"), "throttled");
	fake_sample(fake, .repeat = 5000);
	fake_save(fake, "perf.data");
	assert_lacks(sh("lprof report").err, "throttled");
}

Test(live_blind_spots, record_says_so_once_and_only_for_the_kernel)
{
	need_kernel_sampling();
	cr_assert_str_eq(sh_ok("lprof record -e cpu-clock true 2>&1 | grep -c '" BLIND "'"), "1\n");
	assert_lacks(sh("lprof record -e cpu-clock:u,faults true").err, BLIND);
}
