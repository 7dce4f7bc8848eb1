#include "unwind/code/lock_tails.h"

#include "tests/support/shell.h"

static struct lock_role role_of(const GArray *tails, const char *function)
{
	return lock_tails_role(tails,
			       strtoull(sh_ok("grep ' %s$' symbols", function), NULL, 16) + 1);
}

Test(lock_tails, unnamed_functions_that_a_lock_jumps_to_are_lock_code)
{
	need_program("gcc");
	sh_ok("cat >lib.c <<'END'\n"
	      "#define INNER static __attribute__((noipa))\n"
	      "volatile int x;\n"
	      "INNER void last(void) { x = 1; }\n"
	      "INNER void called(void) { x = 2; }\n"
	      "INNER void first(void) { called(); last(); }\n"
	      "INNER void unrelated(void) { x = 3; }\n"
	      "void pthread_mutex_unlock(void) { first(); }\n"
	      "void puts_(void) { unrelated(); }\n"
	      "END\n"
	      "gcc -O2 -shared -fPIC -o lib.so lib.c && nm lib.so >symbols && strip lib.so");

	g_autoptr(Binary) binary = binary_open("lib.so", NULL, NULL);
	g_autoptr(GArray) tails = lock_tails_find(binary);

	cr_assert_eq(role_of(tails, "first").classes, LOCK_USER);
	cr_assert_eq(role_of(tails, "last").kind, LOCK_RELEASE);
	cr_assert_eq(role_of(tails, "called").classes, 0);
	cr_assert_eq(role_of(tails, "unrelated").classes, 0);
}
