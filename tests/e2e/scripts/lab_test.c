/* The lab's scripts, with a stand-in for QEMU. `make test-kernels` boots real guests. */
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define COMPARE                    \
	"LPROF_LAB_CACHE=~/cache " \
	"PATH=~/mock:$PATH \"$ROOT/scripts/compare-kernels\" -o results "

static void make_kernel(const char *name, unsigned int lock_samples)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autofree char *path = g_strconcat(name, ".data", NULL);

	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd", .repeat = lock_samples);
	fake_sample(fake, .stack = "copy_page", .repeat = 1000);
	fake_save(fake, path);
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
