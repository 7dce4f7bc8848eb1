#include <unistd.h>

#include "tests/support/shell.h"

#define DEMO "env BUILD=build PATH=\"$PWD/mock:$PATH\" TMPDIR=\"$PWD/tmp\" scripts/demo"

static void make_tree(void)
{
	sh_ok("make_tree");
}

TestSuite(live_demo, .init = make_tree, .timeout = 120);

Test(live_demo, ordinary_user_gets_the_bundled_report_in_a_tree_that_root_built)
{
	need_program("setpriv");
	if (geteuid() || atoi(sh_ok("cat /proc/sys/kernel/perf_event_paranoid")) < 2)
		cr_skip_test("it takes root, and kernel.perf_event_paranoid at 2 or more");

	struct outcome outcome = sh("touch build/demo.data; setpriv --reuid 65534 " DEMO);

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	assert_contains(outcome.out, "mm_struct.mmap_lock");
	assert_contains(outcome.out, "holds     do_mprotect_pkey");
	assert_contains(outcome.out, "alloc_fd");
	assert_contains(outcome.err, "perf_event_paranoid");
	assert_contains(outcome.err, "sudo scripts/demo");
}

Test(live_demo, ctrl_c_is_not_blamed_on_the_machine)
{
	need_kernel_sampling();

	struct outcome outcome = sh("printf '#!/bin/sh\\nkill -INT 0\\n' >build/workloads/locks; "
				    "setsid -w env --default-signal=INT " DEMO "; exit");

	cr_assert_eq(outcome.status, 130, "%s", outcome.err);
	assert_lacks(outcome.err, "bundled");
}
