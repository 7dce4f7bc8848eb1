/* The lab's scripts, with a stand-in for QEMU. `make test-kernels` boots real guests. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define COMPARE                    \
	"LPROF_LAB_CACHE=~/cache " \
	"PATH=~/mock:$PATH \"$ROOT/scripts/compare-kernels\" -o results "

static void make_kernel(const char *name, unsigned int lock_samples)
{
	for (unsigned int boot = 0; boot < 3; boot++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autofree char *path = g_strdup_printf("%s-%u.data", name, boot);

		g_free(fake->header->identity->boot_id);
		fake->header->identity->boot_id = g_strdup(path);
		fake_sample(fake, .stack = "_raw_spin_lock alloc_fd",
			    .repeat = lock_samples + boot);
		fake_sample(fake, .stack = "copy_page", .repeat = 1000);
		fake_save(fake, path);
	}
	sh_ok("echo %s > %s", name, name);
}

static void mock_lab(void)
{
	need_program("busybox");
	need_program("cpio");
	need_program("readelf");
	sh_ok("mock_tools");
	make_kernel("good", 100);
	make_kernel("bad", 1000);
}

Test(lab, kernels_take_turns_and_a_failed_boot_is_tried_again_and_not_counted)
{
	mock_lab();

	struct outcome outcome =
		sh("PANICS=2 " COMPARE "--boots=2 --diff --fail-on-regression good bad -- locks");

	cr_assert_eq(outcome.status, 3, "%s", outcome.err);
	assert_contains(outcome.err, "failed: Kernel panic");
	assert_contains(outcome.err, "an emulator's");
	assert_contains(outcome.out, "alloc_fd");
	cr_assert_str_eq(sh_ok("cat boots"), "good\nbad\nbad\nbad\ngood\n");
	cr_assert_str_eq(sh_ok("ls results/new"), "boot-1-run-001.data\nboot-2-run-001.data\n");
}

Test(lab, more_than_two_kernels_give_a_trend)
{
	mock_lab();
	make_kernel("fine", 100);

	struct json_object *trend =
		sh_json(COMPARE "--boots 3 --trend '--format json' good fine bad -- locks");

	cr_assert_str_eq(json_string(trend, "/rows/0/steps/0/from"), "fine");
	cr_assert_str_eq(json_string(trend, "/rows/0/steps/0/to"), "bad");
	cr_assert_str_eq(sh_ok("head -n 6 boots | xargs"), "good fine bad bad fine good\n");
}

Test(lab, a_sweep_runs_each_value_in_every_boot)
{
	need_kernel_sampling();
	mock_lab();

	struct json_object *trend = sh_json(
		COMPARE
		"--boots 2 --trend '--format json' --sweep n=10,2 good -- locks dup -n {n}0000");

	cr_assert_str_eq(json_string(trend, "/by"), "n");
	cr_assert_str_eq(json_string(trend, "/sets/0/name"), "2");
	cr_assert_eq(json_int(trend, "/sets/1/runs"), 2);
	assert_contains(sh_ok("lprof report --header-only -i results/good/n-10"), "-n 100000");
	assert_contains(sh(COMPARE "--sweep n=1,2 good -- locks").err, "needs {n}");
}

Test(lab, a_bisect_reuses_the_good_side_and_stops_when_the_verdict_is_clear)
{
	const char *step = "rm -rf results boots; " COMPARE
			   "--reuse kept --stop-early --boots 3 --diff --fail-on-regression";

	mock_lab();
	cr_assert_eq(sh("%s good bad -- locks", step).status, 3);
	cr_assert_str_eq(sh_ok("wc -l <boots"), "6\n");
	cr_assert_eq(sh("%s good bad -- locks", step).status, 3);
	cr_assert_str_eq(sh_ok("xargs <boots"), "good bad bad\n");

	/* Too little to stand out from a spread of 10% between boots, which these do not have. */
	make_kernel("good", 135);
	assert_contains(sh("%s good bad -- locks", step).err, "the host has drifted");
	cr_assert_str_eq(sh_ok("ls kept/*.data kept/drifted-*/*.data | wc -l"), "6\n");
	assert_contains(sh("%s good bad -- locks dup", step).err,
			"another kernel, guest or command");
}

Test(lab, a_kept_side_with_too_few_boots_is_recorded_again)
{
	mock_lab();
	make_kernel("fine", 100);
	sh_ok(COMPARE "--reuse kept --boots 2 good fine -- locks && rm -r results");

	struct outcome outcome = sh(COMPARE "--reuse kept --stop-early --boots 3 "
					    "--diff --fail-on-regression good fine -- locks");

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_contains(outcome.err, "have 2 of the 3 boots");
}

Test(lab, a_kernel_that_never_boots_or_a_workload_that_fails_makes_bisect_skip)
{
	mock_lab();
	cr_assert_eq(sh("PANICS=1,2 " COMPARE "--attempts 2 good bad -- locks").status, 125);
	cr_assert_eq(sh("STATUS=1 " COMPARE "good bad -- locks").status, 125);
	cr_assert_str_eq(sh_ok("cat boots; ls results"), "good\ngood\ngood\n");
}

Test(lab, a_kernel_package_gives_its_image_and_any_other_package_is_refused)
{
	need_program("dpkg-deb");
	mock_lab();
	sh_ok("make_packages");
	assert_contains(sh(COMPARE "good headers.deb -- locks").err,
			"not a package with one kernel image");
	sh_ok(COMPARE "--boots 1 good image.deb -- locks");
	cr_assert_str_eq(sh_ok("cat boots"), "good\nbad\n");
}

Test(lab, a_mistake_in_the_diffs_options_shows_before_any_boot)
{
	mock_lab();

	struct outcome outcome = sh(COMPARE "--diff --fail-on-regresion good bad -- locks");

	cr_assert_eq(outcome.status, 2);
	assert_contains(outcome.err, "--fail-on-regresion");
	assert_contains(sh(COMPARE "--diff '--normalize work' good bad -- locks").err,
			"needs --work");
	sh_ok("test ! -e boots");
}
