/* Names and holders on the running kernel, for workloads whose answers are known. */
#include <stdio.h>

#include "tests/support/shell.h"

static void setup(void)
{
	need_lock_names();
	need_bpf();
	need_two_cpus();
}

TestSuite(live_locks, .init = setup);

/* On a loaded machine the threads seldom meet, so this asks who holds, and not who waits. */
static void check_holder(const char *workload, const char *lock, const char *holder)
{
	const char *holders =
		sh_ok("lprof locks --format json -- %s | holders_of %s", workload, lock);

	cr_assert(g_regex_match_simple(holder, holders, 0, 0), "%s is held by: %s", lock, holders);
	/* A holder may want random numbers itself, to shuffle a new slab. */
	cr_assert(!g_regex_match_simple("getrandom|get_random_bytes_user", holders, 0, 0),
		  "the decoy: %s", holders);
}

Test(live_locks, a_spinlock_is_named_with_its_holder)
{
	check_holder("holder_spin cloexec 0.5", "files_struct.file_lock", "close_range");
}

Test(live_locks, an_rwsem_is_named_with_its_holder)
{
	check_holder("holder_rwsem write 0.5", "mm_struct.mmap_lock", "do_mprotect_pkey: ");
}

Test(live_locks, a_mutex_behind_a_void_pointer_has_its_holder)
{
	check_holder("holder_mutex 0.5", "pipe_inode_info.mutex", "pipe_(read|write)");
}

Test(live_locks, holders_and_the_address_agree_with_the_lock_word)
{
	const char *counts = sh_ok("sift held; sift free");
	unsigned int found, held, mistaken, others;

	cr_assert_eq(sscanf(counts, "%u %u %u %u", &found, &held, &mistaken, &others), 4);
	cr_assert_geq(held, 50, "%s", counts);
	cr_assert_geq(found, 0.95 * held, "%s", counts);
	cr_assert_leq(mistaken, 0.02 * found, "%s", counts);
	sh_ok("address_is_true");
}

Test(live_locks, a_plain_recording_names_the_locks_of_its_parents)
{
	sh_ok("lprof record -g --depth 2 -- lock_zoo dup 0.3");

	struct json_object *rows =
		json_at(sh_json("lprof report --lock-parent --format json"), "/events/0/rows");
	struct json_object *row = json_row(rows, "symbol", "alloc_fd");

	cr_assert_not_null(row);
	cr_assert_eq(json_int(row, "/locknames/files_struct.file_lock"),
		     json_int(row, "/lock_samples"));
}

Test(live_locks, a_kept_recording_gives_the_same_and_the_status_is_the_commands)
{
	struct outcome live =
		sh("lprof locks -o kept.data --format csv -- sh -c 'lock_zoo dup 0.2; exit 7'");

	cr_assert_eq(live.status, 7, "%s", live.err);
	assert_contains(live.out, "\nfiles_struct.file_lock,true,spinlock,");
	cr_assert_str_eq(sh_ok("lprof locks -i kept.data --format csv"), live.out);
}

Test(live_locks, a_running_process_is_a_target_and_top_sorts_by_lock)
{
	const char *out = sh_ok("lock_zoo dup 60 & trap 'kill $!' EXIT; await_name lock_zoo; "
				"lprof locks -p $! --duration 0.3 --percent-limit 0");

	assert_contains(out, "\nfiles_struct.file_lock   spinlock");
	assert_contains(sh_ok("lprof top --sort lockname -d 0.4 -- lock_zoo dup 1"),
			"files_struct.file_lock");
}
