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
