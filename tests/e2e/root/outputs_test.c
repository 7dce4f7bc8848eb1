/* Root writes in folders that an ordinary user controls. */
#include "tests/support/shell.h"

static void set_up(void)
{
	need_root();
	need_kernel_sampling();
	sh_ok("set_scene");
}

TestSuite(root_outputs, .init = set_up);

Test(root_outputs, a_users_link_is_never_written_through)
{
	sh_ok("users_link ../secret/file user/out && all_refuse user/out");
	sh_ok("users_link ../secret/new user/dangling && all_refuse user/dangling");
	sh_ok("users_link ../secret user/folder && all_refuse user/folder/file");
}

Test(root_outputs, nor_when_roots_own_link_leads_to_it)
{
	sh_ok("users_link ../secret/file user/out && ln -s user/out own && all_refuse own");
}

Test(root_outputs, nor_as_a_folder_of_runs)
{
	sh_ok("users_link ../secret user/runs");

	struct outcome outcome =
		sh("lprof record -e cpu-clock --repeat 1 -o user/runs/new -- true");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "belongs to another user");
	cr_assert_str_eq(sh_ok("ls -A secret"), "file\n");
}

Test(root_outputs, nor_by_latency)
{
	need_tracepoint("raw_syscalls:sys_enter");
	sh_ok("users_link ../secret/file user/out");
	assert_contains(sh("lprof latency --rule syscall -o user/out -- true").err,
			"belongs to another user");
	cr_assert_str_eq(sh_ok("cat secret/*"), "keep\n");
}

Test(root_outputs, a_recording_that_is_read_again_cannot_go_to_standard_output)
{
	struct outcome outcome = sh("lprof locks -o /dev/stdout -- true >file");

	cr_assert_eq(outcome.status, 2);
	assert_contains(outcome.err, "-o takes a regular file");
}

Test(root_outputs, an_own_link_stays_and_its_file_is_replaced)
{
	sh_ok("ln -s secret folder && ln -s folder/file own && "
	      "lprof record -q -e cpu-clock -o own -- true && test -L own");
	cr_assert_str_eq(sh_ok("head -c 8 secret/file; cat secret/file.old"), "PERFILE2keep\n");
	sh_ok("ln -s secret/new dangling && lprof export --format folded -i in.data -o dangling && "
	      "test -L dangling -a -s secret/new");
}

Test(root_outputs, descriptors_and_fifos_are_written_as_they_are)
{
	const char *export = "lprof export --format folded -i in.data -o";
	const char *expected = sh_ok("%s -", export);

	cr_assert_str_eq(sh_ok("%s /dev/stdout | cat", export), expected);
	cr_assert_str_eq(sh_ok("%s /dev/fd/3 3>&1 >/dev/null | cat", export), expected);
	cr_assert_str_eq(sh_ok("%s /dev/fd/3 3>file && cat file", export), expected);
	cr_assert_str_eq(sh_ok("mkfifo fifo; %s fifo & cat fifo", export), expected);
}

Test(root_outputs, a_link_that_the_kernel_will_not_follow_is_not_followed)
{
	need_mount_namespace();

	struct outcome outcome = sh("unshare -m sh -c 'mount -t tmpfs -o nosymfollow x user && "
				    "ln -s ../secret/file user/out && "
				    "lprof export --format folded -i in.data -o user/out'");

	cr_assert_neq(outcome.status, 0);
	cr_assert_str_eq(sh_ok("cat secret/file"), "keep\n");
}

Test(root_outputs, a_kill_while_starting_leaves_no_stray_file)
{
	cr_assert_str_eq(sh_ok("mkdir out && kill_while_starting && ls -A -I perf.data out"), "");
}
