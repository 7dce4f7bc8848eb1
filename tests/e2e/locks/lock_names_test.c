/* One lock has one name, however it was found; and no name is guessed. */
#include "tests/support/fake_locks.h"
#include "tests/support/shell.h"

#define SPIN "native_queued_spin_lock_slowpath _raw_spin_lock "
#define MUTEX "mutex_spin_on_owner mutex_lock "
#define HERE 0xffff888000001000
#define THERE 0xffff888000002000
#define FOREVER UINT64_MAX

static struct fake_locks locks;

static void setup(void)
{
	locks = fake_locks_create(true);
}

static void teardown(void)
{
	fake_locks_clear(&locks);
}

TestSuite(lock_names, .init = setup, .fini = teardown);

/* "VALUE=SAMPLES ..." for the rows of a report by @keys, without those that are about no lock. */
static const char *rows(const char *keys, const char *options)
{
	fake_locks_save(&locks, "perf.data");
	return sh_ok("lprof report --format json --sort %s %s | jq -j '[.events[0].rows[] | "
		     "\"\\([\"%s\" | splits(\",\")] as $keys | [.[$keys[]]] | "
		     "join(\"/\"))=\\(.samples)\" "
		     "| select(startswith(\"[no \") | not)] | join(\" \")'",
		     keys, options, keys);
}

#define assert_rows(keys, options, expected)                             \
	do {                                                             \
		const char *found = rows(keys, options);                 \
		cr_assert_str_eq(found, expected, "rows are %s", found); \
	} while (0)

Test(lock_names, address_outranks_type_and_type_outranks_a_description)
{
	fake_site(&locks, "wake", "wait_queue_head.lock", .partial = true);
	fake_span(&locks, HERE, "eventfd_ctx.wqh.lock", 0, FOREVER);
	fake_sample(locks.fake, .stack = SPIN "wake", .addr = HERE, .repeat = 5);
	fake_site(&locks, "alloc_fd", "files_struct.file_lock");
	fake_span(&locks, THERE, "[kmalloc-1k+128]", 0, FOREVER);
	fake_sample(locks.fake, .stack = SPIN "alloc_fd", .addr = THERE, .repeat = 3);

	assert_rows("lockname", "", "eventfd_ctx.wqh.lock=5 files_struct.file_lock=3");
}

Test(lock_names, a_name_passes_to_other_sites_only_while_the_object_lives)
{
	fake_site(&locks, "typed", "inode.i_lock");
	fake_site(&locks, "meanwhile", "[spinlock in meanwhile]");
	fake_site(&locks, "later", "[spinlock in later]");
	fake_site(&locks, "other_type", "[mutex in other_type]", LOCK_TYPE_MUTEX);
	fake_sample(locks.fake, .stack = SPIN "typed", .addr = HERE, .repeat = 4);
	fake_sample(locks.fake, .stack = SPIN "meanwhile", .addr = HERE, .repeat = 3);
	fake_sample(locks.fake, .stack = MUTEX "other_type", .addr = HERE);
	fake_sample(locks.fake, .stack = SPIN "typed", .addr = HERE);
	fake_sample(locks.fake, .stack = SPIN "later", .addr = HERE, .repeat = 2);

	assert_rows("lockname", "--locks all",
		    "inode.i_lock=8 [spinlock in later]=2 [mutex in other_type]=1");
}

Test(lock_names, an_address_with_two_names_gives_none_away)
{
	fake_site(&locks, "first", "inode.i_lock");
	fake_site(&locks, "second", "dentry.d_lockref.lock");
	fake_site(&locks, "untyped", "[spinlock in untyped]");
	for (int round = 0; round < 2; round++) {
		fake_sample(locks.fake, .stack = SPIN "first", .addr = HERE, .repeat = 3);
		fake_sample(locks.fake, .stack = SPIN "untyped", .addr = HERE);
		fake_sample(locks.fake, .stack = SPIN "second", .addr = HERE, .repeat = 2);
	}
	assert_rows("lockname", "",
		    "inode.i_lock=6 dentry.d_lockref.lock=4 [spinlock in untyped]=2");
}

Test(lock_names, a_holder_takes_the_name_of_the_waiters_at_its_call_site)
{
	const struct fake_lock pipe = { "[mutex in pipe_read]", LOCK_TYPE_MUTEX,
					.taken_at = "pipe_read+0x20", .frame = 1 };

	fake_add_site(&locks, "pipe_read+0x20", pipe);
	fake_span(&locks, HERE, "pipe_inode_info.mutex", 0, FOREVER);
	fake_sample(locks.fake, .stack = MUTEX "pipe_read+0x20", .addr = HERE);
	fake_holds(&locks, "copy_page pipe_read+0x40", pipe);
	fake_sample(locks.fake, .stack = "copy_page pipe_read+0x40", .repeat = 9);

	assert_rows("holder,held", "", "pipe_read/pipe_inode_info.mutex=9");
}

Test(lock_names, a_call_site_of_several_locks_names_neither_holders_nor_the_rest)
{
	const struct fake_lock any = { "[spinlock in helper]", .taken_at = "helper+0x20" };

	fake_add_site(&locks, "helper+0x20", any);
	fake_span(&locks, HERE, "tasklist_lock", 0, FOREVER);
	fake_span(&locks, THERE, "pidmap_lock", 0, FOREVER);
	fake_sample(locks.fake, .stack = SPIN "helper+0x20", .addr = HERE, .repeat = 8);
	fake_sample(locks.fake, .stack = SPIN "helper+0x20", .addr = THERE, .repeat = 2);
	fake_sample(locks.fake, .stack = SPIN "helper+0x20");
	fake_holds(&locks, "helper+0x40", any);
	fake_sample(locks.fake, .stack = "helper+0x40", .repeat = 4);

	assert_rows("lockname", "", "tasklist_lock=8 pidmap_lock=2 [spinlock in helper]=1");
	assert_rows("held", "", "[spinlock in helper]=4");
}

Test(lock_names, a_mutex_does_not_lend_its_address_to_the_spinlock_inside_it)
{
	fake_site(&locks, "__mutex_lock pipe_read", "mutex.wait_lock", .partial = true);
	fake_site(&locks, "pipe_read", "[mutex in pipe_read]", LOCK_TYPE_MUTEX);
	fake_span(&locks, HERE, "pipe_inode_info.mutex", 0, FOREVER);
	fake_sample(locks.fake, .stack = SPIN "__mutex_lock pipe_read", .addr = HERE);

	assert_rows("lockname", "", "mutex.wait_lock=1");
	assert_rows("lockname", "--locks all", "pipe_inode_info.mutex=1");
}

Test(lock_names, a_lock_that_was_passed_down_is_named_from_far_up_the_chain)
{
	fake_site(&locks, "a b c d first", "inode.i_lock");
	fake_site(&locks, "a b c d second", "tasklist_lock");
	fake_sample(locks.fake, .stack = SPIN "a b c d first entry", .repeat = 3000);
	fake_sample(locks.fake, .stack = SPIN "a b c d second entry", .repeat = 2000);
	locks.fake->header->identity->holders = false;

	assert_rows("lockname", "--jobs 1", "inode.i_lock=3000 tasklist_lock=2000");
}

Test(lock_names, the_holder_of_a_sample_is_that_of_the_lock_that_others_wait_for)
{
	fake_site(&locks, "mmap", "mm_struct.mmap_lock", LOCK_TYPE_RWSEM);
	fake_sample(locks.fake, .stack = "rwsem_spin_on_owner down_write mmap");
	fake_holds(&locks, "change_pte mprotect", { "ptdesc.ptl" },
		   { "mm_struct.mmap_lock", LOCK_TYPE_RWSEM, .frame = 1 });
	fake_sample(locks.fake, .stack = "change_pte mprotect", .repeat = 5);
	fake_holds(&locks, "madvise", { "mm_struct.mmap_lock", LOCK_TYPE_RWSEM, .may_hold = true });
	fake_sample(locks.fake, .stack = "madvise", .repeat = 2);

	assert_rows("holder", "", "mprotect=5 madvise (may hold)=2");
}

Test(lock_names, rows_of_lock_parents_name_their_locks_and_do_not_split)
{
	fake_site(&locks, "fput+0x10", "files_struct.file_lock");
	fake_site(&locks, "fput+0x20", "=cmd|\033[2J");
	fake_sample(locks.fake, .stack = SPIN "fput+0x10", .repeat = 3);
	fake_sample(locks.fake, .stack = "_raw_spin_lock fput+0x20");
	fake_locks_save(&locks, "perf.data");

	struct json_object *report = sh_json("lprof report --lock-parent --format json");

	cr_assert_eq(json_object_array_length(json_at(report, "/events/0/rows")), 1);
	cr_assert_eq(json_int(report, "/events/0/rows/0/locknames/files_struct.file_lock"), 3);
	assert_contains(sh_ok("lprof report --lock-parent"),
			"for files_struct.file_lock 75%, =cmd|\\x1b[2J 25%\n");

	const char *csv = sh_ok("lprof report --lock-parent --format csv");

	assert_contains(csv, ",locks,locknames\n");
	assert_contains(csv, ",files_struct.file_lock=3 =cmd|\\x1b[2J=1\n");
}

Test(lock_names, only_spinning_leaves_acquiring_and_releasing_where_they_were)
{
	fake_site(&locks, "alloc_fd", "files_struct.file_lock");
	fake_sample(locks.fake, .stack = SPIN "alloc_fd", .repeat = 3);
	fake_sample(locks.fake, .stack = "_raw_spin_lock alloc_fd", .repeat = 7);

	assert_rows("symbol", "--only-spinning", "alloc_fd=3 _raw_spin_lock=7");
	cr_assert_eq(
		json_int(sh_json("lprof locks --only-spinning --format json"), "/lock_samples"), 3);
}

Test(lock_names, pprof_has_labels_for_the_lock_and_its_holder)
{
	need_program("go");
	fake_site(&locks, "alloc_fd", "files_struct.file_lock");
	fake_sample(locks.fake, .stack = SPIN "alloc_fd");
	fake_holds(&locks, "memcpy dup_fd", { "files_struct.file_lock", .frame = 1 });
	fake_sample(locks.fake, .stack = "memcpy dup_fd");
	fake_locks_save(&locks, "perf.data");

	const char *raw = sh_ok("lprof export --format pprof >p.gz && go tool pprof -raw p.gz");

	assert_contains(raw, "lockname:[files_struct.file_lock]");
	assert_contains(raw, "held:[files_struct.file_lock] holder:[dup_fd]");
}

Test(lock_names, a_recording_without_names_describes_its_locks_and_says_what_would_help)
{
	const char *input = kernel_input("6.12-amd64", "full");
	const char *table = sh_ok("lprof report --sort lockname %s", input);

	assert_contains(table, "[spinlock in alloc_fd]");
	assert_contains(table, "--vmlinux");
	assert_lacks(sh_ok("lprof report --lock-parent %s", input), "[spinlock");
}
