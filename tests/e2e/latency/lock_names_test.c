#include "tests/support/shell.h"

#define LATENCY "lprof latency --rule lock --format json "
#define FIXTURE "$ROOT/tests/fixtures/lock-owners-v1.data"

static void needs(void)
{
	need_contention();
	need_lock_names();
}

static void assert_owner_sleeps_in_splice(struct json_object *result)
{
	struct json_object *owner = json_row(json_at(result, "/owners"), "state", "asleep");

	cr_assert_not_null(owner);
	cr_assert_str_eq(json_string(owner, "/lockname"), "pipe_inode_info.mutex");
	cr_assert_str_eq(json_string(owner, "/comm"), "owner");
	cr_assert_gt(json_int(owner, "/total_ns"), 1000000);
	if (!strstr(json_string(result, "/notes"), "takes Linux 6.2"))
		assert_contains(json_string(owner, "/stack"), "splice");
}

Test(live_latency_locks, an_owner_that_sleeps_is_shown_with_its_stack)
{
	needs();
	for (int summed = 0; summed < 2; summed++) {
		struct json_object *result = sh_json(LATENCY "--by lockname %s -- sleeping_owner",
						     summed ? "--aggregate" : "");

		assert_owner_sleeps_in_splice(result);
		cr_assert_not_null(
			json_row(json_at(result, "/rows"), "key", "pipe_inode_info.mutex"));
	}
}

Test(live_latency_locks, one_lock_with_several_callers_is_one_row)
{
	needs();
	sh_ok(LATENCY "-o kept -- holder_mutex 0.3");

	struct json_object *names = sh_json(LATENCY "--by lockname -i kept");
	struct json_object *addresses = sh_json(LATENCY "--by address -i kept");
	struct json_object *row = json_row(json_at(names, "/rows"), "key", "pipe_inode_info.mutex");
	struct json_object *instance =
		json_row(json_at(addresses, "/rows"), "lockname", "pipe_inode_info.mutex");

	cr_assert(row && instance);
	cr_assert_eq(json_int(row, "/count"), json_int(instance, "/count"));
	cr_assert_eq(json_int(row, "/total_ns"), json_int(instance, "/total_ns"));
	cr_assert_eq(json_int(row, "/max_ns"), json_int(instance, "/max_ns"));
}

Test(latency_locks, a_recording_of_version_1_keeps_its_names_and_owners)
{
	struct json_object *result = sh_json(LATENCY "--by lockname -i " FIXTURE);

	cr_assert_str_eq(json_string(result, "/rows/0/key"), "pipe_inode_info.mutex");
	assert_owner_sleeps_in_splice(result);
	assert_contains(sh_ok("lprof latency --rule lock -i " FIXTURE), ", asleep in\n");
}

Test(latency_locks, owners_are_left_out_of_filtered_waits)
{
	const char *text = sh_ok("lprof latency --rule lock --comms waiter -i " FIXTURE);

	assert_lacks(text, "asleep");
	assert_contains(text, "owners are known only for all waits together");
}
