#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

/* The earlier a run, the longer it takes, so that they finish out of order. */
static void save_runs(void)
{
	sh_ok("mkdir runs");
	for (int run = 0; run < 7; run++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autofree char *stack = g_strdup_printf("_raw_spin_lock caller_%d entry", run);
		g_autofree char *path = g_strdup_printf("runs/%d.data", run);

		fake_sample(fake, .stack = stack, .repeat = 20000 >> run);
		fake_lost(fake, run + 1);
		fake_save(fake, path);
	}
}

Test(jobs, one_job_starts_no_thread)
{
	save_runs();
	cr_assert_str_eq(sh_ok("threads_at_kallsyms --jobs 1 runs/0.data"), "1\n");
	cr_assert_str_neq(sh_ok("threads_at_kallsyms --jobs 3 runs/0.data"), "1\n");
}

Test(jobs, many_recordings_give_the_same_output_on_any_number_of_threads)
{
	const char *commands[] = { "report --lock-parent -g --header", "export --format folded" };

	save_runs();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		const char *expected = sh_ok("lprof %s -i runs --jobs 1 2>&1", commands[i]);

		assert_contains(expected, "caller_6");
		for (int jobs = 2; jobs < 20; jobs *= 3)
			cr_assert_str_eq(
				sh_ok("lprof %s -i runs --jobs %d 2>&1", commands[i], jobs),
				expected);
	}
}

Test(jobs, the_first_bad_recording_is_the_one_named)
{
	save_runs();
	sh_ok("echo junk | tee runs/2.data runs/3.data");
	for (int jobs = 1; jobs < 20; jobs *= 3) {
		struct outcome outcome = sh("lprof report runs --jobs %d", jobs);

		cr_assert_eq(outcome.status, 1);
		assert_contains(outcome.err, "runs/2.data");
		assert_lacks(outcome.err, "runs/3.data");
	}
}

Test(jobs, recordings_are_told_apart_by_host_and_kernel)
{
	const char *machines[][2] = { { "a", "6.1" }, { "b", "6.1" }, { "b", "6.12" }, { NULL } };

	sh_ok("mkdir runs");
	for (unsigned int i = 0; i < G_N_ELEMENTS(machines); i++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autofree char *path = g_strdup_printf("runs/%u.data", i);

		g_free(fake->header->hostname);
		g_free(fake->header->os_release);
		fake->header->hostname = g_strdup(machines[i][0]);
		fake->header->os_release = g_strdup(machines[i][1]);
		fake_sample(fake, .stack = "do_dup", .repeat = 1 << i);
		fake_save(fake, path);
	}

	const char *rows = "lprof report runs --format json --sort %s | "
			   "jq -j '.events[0].rows[] | .%s, \"=\", .samples, \" \"'";

	cr_assert_str_eq(sh_ok(rows, "host", "host"), "[unknown]=8 b=6 a=1 ");
	cr_assert_str_eq(sh_ok(rows, "kernel", "kernel"), "[unknown]=8 6.12=4 6.1=3 ");
}
