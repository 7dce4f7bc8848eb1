/* What the kernel's code adds to a chain, where the recording has it. */
#include "symbols/kernel/stored_code.h"
#include "tests/support/fake_locks.h"
#include "tests/support/shell.h"

#define REPORT "lprof report --lock-parent "
#define FUNCTION_SIZE 0x800
#define CALL_END 0x40 /* where a frame is in its function, unless a test says */
#define X86_CALL 0xe8
#define X86_JUMP 0xe9

static struct fake_locks locks;

static void setup(void)
{
	locks = fake_locks_create(true);
}

static void teardown(void)
{
	fake_locks_clear(&locks);
}

TestSuite(known_code, .init = setup, .fini = teardown);

static struct json_object *row_of(const char *options, const char *symbol)
{
	struct json_object *report = sh_json(REPORT "--format json %s", options);
	struct json_object *row = json_row(json_at(report, "/events/0/rows"), "symbol", symbol);

	cr_assert(row, "no row for %s with '%s'", symbol, options);
	return row;
}

/* A function with nothing in it but one call or jump. */
static void add_code(struct stored_code *code, const char *name, uint8_t opcode, const char *target)
{
	uint64_t end = fake_address(locks.fake, name);
	int32_t distance = fake_address(locks.fake, target) - CALL_END - end;
	uint8_t bytes[FUNCTION_SIZE];

	memset(bytes, 0x90, sizeof(bytes));
	bytes[CALL_END - 5] = opcode;
	memcpy(bytes + CALL_END - 4, &distance, sizeof(distance));
	stored_code_add(code, end - CALL_END, bytes, sizeof(bytes));
}

Test(known_code, via_names_the_function_that_was_called_and_left_by_a_jump)
{
	g_autoptr(StoredCode) code = stored_code_create();

	add_code(code, "sock_def_readable", X86_CALL, "__wake_up_sync_key");
	add_code(code, "__wake_up_sync_key", X86_JUMP, "__wake_up_common_lock");
	add_code(code, "alloc_fd", X86_CALL, "_raw_spin_lock");
	add_code(code, "_raw_spin_lock", X86_JUMP, "queued_spin_lock_slowpath");
	locks.fake->header->payloads[PRIVATE_KERNEL_CODE] = stored_code_encode(code);
	fake_sample(locks.fake, .stack = "_raw_spin_unlock_irq sock_def_readable", .repeat = 3);
	fake_sample(locks.fake, .stack = "_raw_spin_lock alloc_fd");
	fake_sample(locks.fake, .stack = "queued_spin_lock_slowpath alloc_fd");
	fake_locks_save(&locks, "perf.data");

	assert_contains(sh_ok(REPORT), "        via a tail call in __wake_up_sync_key 100%\n"
				       "        via _raw_spin_unlock_irq 100%\n");
	cr_assert_eq(json_int(row_of("", "sock_def_readable"), "/tail_calls/__wake_up_sync_key"),
		     3);
	cr_assert_eq(json_object_object_length(json_at(row_of("", "alloc_fd"), "/tail_calls")), 0);
}

/* The unlock is the lowest address that is sampled in its function, and then the highest. */
static void sample_inlined_unlocks(void)
{
	g_free(locks.fake->header->arch);
	locks.fake->header->arch = g_strdup("aarch64");
	fake_site(&locks, "eventfd_write+0x10", "eventfd_ctx.wqh.lock", .irq_unlock = true);
	fake_site(&locks, "wake+0x90 pipe_write", "pipe_inode_info.rd_wait.lock",
		  .irq_unlock = true);
	fake_site(&locks, "eventfd_write+0x30", "eventfd_ctx.wqh.lock");
	fake_holds(&locks, "wake+0x90 pipe_write",
		   { "pipe_inode_info.mutex", LOCK_TYPE_MUTEX, .frame = 1 });
	for (int round = 0; round < 10; round++) {
		fake_sample(locks.fake, .stack = "eventfd_write+0x10 vfs_write", .repeat = 500);
		fake_sample(locks.fake, .stack = "eventfd_write+0x30 vfs_write", .repeat = 100);
		fake_sample(locks.fake, .stack = "wake+0x90 pipe_write", .repeat = 300);
		fake_sample(locks.fake, .stack = "wake+0x20 pipe_write", .repeat = 100);
		fake_round(locks.fake);
	}
	fake_locks_save(&locks, "perf.data");
}

Test(known_code, samples_behind_an_inlined_unlock_ran_with_interrupts_off)
{
	static const char *const ways[] = { "", "--jobs 1", "-g", "--depth 1", "--locks all" };

	sample_inlined_unlocks();
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		struct json_object *row = row_of(ways[i], "eventfd_write");

		cr_expect_eq(json_int(row, "/samples"), 6000, "%s", ways[i]);
		cr_expect_eq(json_int(row, "/irqs_off_period"), 5000LL * FAKE_PERIOD, "%s",
			     ways[i]);
		cr_expect_eq(json_int(row, "/locknames/eventfd_ctx.wqh.lock"), 5000, "%s", ways[i]);
		cr_expect_eq(json_int(row_of(ways[i], "wake"),
				      "/locknames/pipe_inode_info.rd_wait.lock"),
			     3000, "%s", ways[i]);
	}
	assert_contains(sh_ok(REPORT), "via [inlined unlock] 100%");
	cr_assert_eq(json_int(row_of("--locks text", "wake"), "/lock_samples"), 0);
	cr_assert_eq(json_int(row_of("--only-spinning", "wake"), "/lock_samples"), 0);
	assert_contains(sh_ok("lprof report --sort holder"), "30.00%  pipe_write");
	assert_contains(sh_ok("lprof locks -i perf.data"), "50.0% with interrupts off");
}

Test(known_code, an_inlined_unlock_adds_no_frame_to_what_was_sampled)
{
	sample_inlined_unlocks();
	assert_contains(sh_ok("lprof report"), "80.0% of the samples are in lock code");
	assert_lacks(sh_ok("lprof report -g --children; lprof script"), "inlined");
	assert_contains(sh_ok("lprof export --format folded --depth 2"), "pipe_write;wake ");
}

Test(known_code, the_code_tells_which_parent_a_precise_event_ran_past)
{
	fake_site(&locks, "_find_next_zero_bit alloc_fd", "files_struct.file_lock", .to_caller = 2);
	fake_site(&locks, "close_fd", "files_struct.file_lock", .to_caller = 1);
	fake_site(&locks, "helper", "[spinlock in helper]");
	fake_sample(locks.fake, .ip = "_raw_spin_lock", .stack = "_find_next_zero_bit alloc_fd dup",
		    .repeat = 5);
	fake_sample(locks.fake, .ip = "_raw_spin_lock", .stack = "close_fd close", .repeat = 3);
	fake_sample(locks.fake, .ip = "_raw_spin_lock", .stack = "helper unclear");
	fake_locks_save(&locks, "perf.data");

	cr_assert_eq(json_int(row_of("", "alloc_fd"), "/locknames/files_struct.file_lock"), 5);
	cr_assert_eq(json_int(row_of("--depth 2", "alloc_fd"), "/lock_samples"), 5);
	cr_assert_eq(json_int(row_of("", "close_fd"), "/lock_samples"), 3);
	cr_assert_eq(json_int(row_of("", "helper"), "/doubtful"), 1);
	cr_assert_eq(json_int(sh_json(REPORT "--format json"), "/events/0/doubtful"), 1);
}
