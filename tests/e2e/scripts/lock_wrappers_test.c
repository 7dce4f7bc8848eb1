#include "tests/support/shell.h"

#define FILES "$BUILD/tests/fixtures/fake_kernel/"

Test(lock_wrappers, a_function_that_does_more_than_lock_is_no_wrapper)
{
	cr_expect_str_eq(
		sh_ok("$BUILD/lock-wrappers " FILES "x86_64.o " FILES "module.o | grep ^module"),
		"module\txfs_ilock\ttakes\trwsem\tlisted\n"
		"module\txfs_iunlock\tdrops\trwsem\tlisted\n");
}
