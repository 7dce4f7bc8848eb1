/* The names in these chains are labels in tests/fixtures/fake_kernel. */
#include "unwind/code/lock_flow.h"

#include <bpf/btf.h>
#include <criterion/criterion.h>
#include <elf.h>

#include "tests/support/fake_kernel.h"

#define DEPTH_MAX 8

static struct linked_kernel *kernel;
static struct kernel_types *types;
static struct lock_flow *flow;
static GPtrArray *texts;

static void restart(void)
{
	lock_flow_destroy(flow);
	flow = lock_flow_create(&kernel->code);
}

static void boot(unsigned int machine)
{
	size_t size;
	const void *btf = fake_kernel_btf(&size);

	kernel = fake_kernel_create(machine);
	kernel->code.types = types = kernel_types_create(btf, size, NULL);
	cr_assert_not_null(types);
	texts = g_ptr_array_new_with_free_func(g_free);
	restart();
}

static void boot_x86(void)
{
	boot(EM_X86_64);
}

static void boot_arm64(void)
{
	boot(EM_AARCH64);
}

static void shut_down(void)
{
	g_ptr_array_unref(texts);
	lock_flow_destroy(flow);
	kernel_types_destroy(types);
	linked_kernel_destroy(kernel);
}

TestSuite(lock_flow, .init = boot_x86, .fini = shut_down);
TestSuite(lock_flow_arm64, .init = boot_arm64, .fini = shut_down);

static uint64_t at(const char *label)
{
	uint64_t address = linked_kernel_address(kernel, label);

	cr_assert_neq(address, 0, "no label %s", label);
	return address;
}

/* Labels, leaf first. A "|" ends the lock part, and "lr=LABEL" gives the link register. */
static const struct kernel_chain *chain(const char *labels)
{
	static uint64_t ips[DEPTH_MAX];
	static struct kernel_chain made;
	g_auto(GStrv) words = g_strsplit(labels, " ", DEPTH_MAX);

	made = (struct kernel_chain){ ips };
	for (char **word = words; *word; word++) {
		if (g_str_equal(*word, "|"))
			made.parent = made.depth;
		else if (g_str_has_prefix(*word, "lr="))
			made.link = at(*word + strlen("lr="));
		else
			ips[made.depth++] = at(*word);
	}
	return &made;
}

static const char *kept(char *text)
{
	g_ptr_array_add(texts, text);
	return text;
}

static struct lock_identity lock_of(const char *labels)
{
	return lock_flow_name(flow, chain(labels));
}

/* As "r3+8", or "none". */
static const char *address_of(const char *labels)
{
	struct lock_address address;

	if (!lock_flow_address(flow, chain(labels), &address))
		return "none";
	cr_expect(address.reg < 0 || lock_flow_registers(kernel->code.machine) >> address.reg & 1);
	return kept(g_strdup_printf("r%d%+" G_GINT64_FORMAT, address.reg, address.offset));
}

/* Each lock with its holder's index, as "inode.i_lock@0". A "?" stands for "may". */
static const char *held_by(const char *labels)
{
	g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct held_lock));
	GString *text = g_string_new(lock_flow_held(flow, chain(labels), held) ? "" : "incomplete");

	for (unsigned int i = 0; i < held->len; i++) {
		const struct held_lock *one = &g_array_index(held, struct held_lock, i);

		g_string_append_printf(text, "%s%s@%u%s%s%s", text->len ? " " : "", one->lock.name,
				       one->frame, one->by_link ? "-" : "", one->shared ? "r" : "",
				       one->certain ? "" : "?");
	}
	return kept(g_string_free(text, false));
}

#define expect_name(labels, text) cr_expect_str_eq(lock_of(labels).name, text)
#define expect_address(labels, text) cr_expect_str_eq(address_of(labels), text)
#define expect_held(labels, text) cr_expect_str_eq(held_by(labels), text)

Test(lock_flow, the_address_follows_the_first_argument_until_no_register_has_it)
{
	expect_address("spin_tried | files_locked", "r5+0");
	expect_address("slow_waited | files_locked", "r3-2");
	expect_address("spin_forgot | own_rq_locked", "none");
}

Test(lock_flow, the_caller_may_still_have_the_address_that_lock_code_has_forgotten)
{
	expect_address("spin_forgot | files_locked", "r3+8");
}

Test(lock_flow, the_address_is_that_of_the_whole_lock_after_a_jump_to_code_for_a_part)
{
	expect_address("rt_mutex_slowunlock | write_killed", "r3+8");
	expect_address("rt_mutex_slowunlock | pointer_called", "none");
}

Test(lock_flow, a_page_tables_lock_has_its_name_also_where_it_is_allocated_apart)
{
	expect_name("spin_tried | table_locked", "ptdesc.ptl");
}

Test(lock_flow, a_helper_has_the_address_while_it_keeps_the_callee_saved_register)
{
	expect_address("halted slow_waited | files_locked", "r3-2");
	expect_address("halted_without_it slow_waited | files_locked", "none");
}

Test(lock_flow, the_lock_part_decides_between_a_mutex_and_its_spinlock)
{
	expect_address("spin_tried mutex_waits | position_locked", "r5-8");
	expect_address("spin_tried | mutex_waits position_locked", "r5+0");
	expect_name("spin_tried mutex_waits | position_locked", "file.f_pos_lock");
	expect_name("spin_tried | mutex_waits position_locked", "file.f_pos_lock.wait_lock");
	cr_expect_eq(lock_of("spin_tried mutex_waits | position_locked").type, LOCK_TYPE_MUTEX);
}

Test(lock_flow, a_global_is_named_by_its_symbol_and_needs_no_register)
{
	struct lock_address address;

	expect_name("_raw_read_lock | tasklist_locked", "tasklist_lock");
	expect_name("spin_tried | rename_locked", "rename_lock+0x4");
	cr_expect_str_eq(lock_flow_global_name(flow, at("rename_lock") + 4, LOCK_TYPE_SPINLOCK),
			 "rename_lock+0x4");
	cr_assert(lock_flow_address(flow, chain("spin_forgot | rename_locked"), &address));
	cr_expect(address.reg == -1 && (uint64_t)address.offset == at("rename_lock") + 4);
}

Test(lock_flow, without_symbols_for_data_a_global_is_described_from_the_start_of_the_code)
{
	kernel->code.variable = NULL;
	restart();
	expect_name("_raw_read_lock | tasklist_locked",
		    kept(g_strdup_printf("[global at _stext+%#" G_GINT64_MODIFIER "x]",
					 at("tasklist_lock") - kernel->code.text_start)));
	cr_expect_eq(lock_of("_raw_read_lock | tasklist_locked").unnamed, LOCK_UNNAMED_GLOBAL);
}

Test(lock_flow, a_table_of_wait_queues_is_one_lock_with_or_without_its_symbol)
{
	expect_name("spin_tried | queue_locked variable_woken", "bit_wait_table[]");
	kernel->code.variable = NULL;
	restart();
	expect_name("spin_tried | queue_locked variable_woken", "bit_wait_table[]");
}

Test(lock_flow, types_come_from_current_per_cpu_variables_and_results)
{
	expect_name("spin_tried | files_locked", "files_struct.file_lock");
	expect_name("slow_waited | files_locked", "files_struct.file_lock");
	expect_name("spin_tried | own_rq_locked", "rq.__lock");
	expect_name("spin_tried | other_rq_locked", "rq.__lock");
	expect_name("spin_tried bucket_locked | bucket_returned", "futex_hash_bucket.lock");
}

Test(lock_flow, a_type_survives_null_and_a_loop)
{
	expect_name("spin_tried | dentry_locked", "dentry.d_lockref.lock");
}

Test(lock_flow, a_lock_that_is_passed_down_is_named_from_above_through_tail_calls)
{
	struct lock_identity alone = lock_of("spin_tried | queue_locked");
	struct lock_identity called = lock_of("spin_tried | queue_locked readers_woken");

	cr_expect(alone.partial && g_str_equal(alone.name, "wait_queue_head.lock"));
	cr_expect(!called.partial && g_str_equal(called.name, "pipe_inode_info.rd_wait.lock"));
	cr_expect_eq(called.site, at("readers_woken"));
	cr_expect(lock_of("spin_tried | queue_locked work_called").partial,
		  "that is not its caller");
}

Test(lock_flow, a_parent_that_called_a_function_which_jumped_to_the_lock_says_so)
{
	expect_name("_raw_spin_unlock | readers_kicked", "pipe_inode_info.rd_wait.lock");
	cr_expect_eq(lock_flow_call(flow, chain("_raw_spin_unlock | readers_kicked")).via,
		     at("kick_readers"));
	cr_expect_eq(lock_flow_call(flow, chain("slow_waited | files_locked")).via, 0);
}

Test(lock_flow, the_parent_is_found_again_after_a_skid_or_a_missing_frame)
{
	struct lock_call call = lock_flow_call(flow, chain("spin_tried | halted files_held"));

	cr_expect(call.wrong && call.parent == 2);
	expect_name("spin_tried | halted files_held", "files_struct.file_lock");
	expect_name("_raw_spin_lock | close_fd_called", "files_struct.file_lock");
	cr_expect_eq(
		lock_flow_call(flow, chain("spin_tried | halted files_held bucket_locked")).parent,
		0, "both call it");
	cr_expect_not(lock_flow_call(flow, chain("spin_tried | files_locked")).wrong);
	cr_expect_not(lock_flow_call(flow, chain("spin_tried | pointer_called")).wrong);
}

Test(lock_flow, a_wrappers_own_code_counts_for_its_lock)
{
	expect_name("hashing | bucket_returned", "futex_hash_bucket.lock");
	expect_address("hashing | bucket_returned", "none");
	expect_address("counted_waiter | bucket_returned", "r0+4");
	expect_name("in_lockref | ref_put", "dentry.d_lockref.lock");
	expect_address("in_lockref | ref_put", "r5+0");
}

Test(lock_flow, a_lock_outside_the_declared_type_is_in_the_structure_that_embeds_it)
{
	expect_name("down_write | data_sem_locked", "ext4_inode_info.i_data_sem");
}

Test(lock_flow, a_void_pointer_gets_a_type_only_from_evidence)
{
	expect_name("mutex_lock | pipe_locked", "pipe_inode_info.mutex");
	expect_name("mutex_lock | fitted_locked", "pipe_inode_info.mutex");
	expect_name("spin_tried | eventfd_locked", "eventfd_ctx.wqh.lock");
	expect_name("spin_tried | twins_locked", "[spinlock in count_unknown]");
	expect_name("mutex_lock | unknown_locked", "[mutex in poke_unknown]");
	cr_expect_eq(lock_of("mutex_lock | unknown_locked").unnamed, LOCK_UNNAMED_UNTYPED);
}

Test(lock_flow, the_size_of_an_allocation_is_evidence_too)
{
	cr_expect_str_eq(
		lock_flow_name_in_object(flow, chain("mutex_lock | unknown_locked"), 32, 64, 0),
		"pipe_inode_info.mutex");
	cr_expect_null(
		lock_flow_name_in_object(flow, chain("mutex_lock | unknown_locked"), 64, 96, 0));
	cr_expect_null(
		lock_flow_name_in_object(flow, chain("spin_tried | twins_locked"), 32, 64, 8));
}

Test(lock_flow, a_lock_without_a_name_says_why)
{
	cr_expect_eq(lock_of("spin_tried | either_locked").unnamed, LOCK_UNNAMED_SEVERAL);
	cr_expect_eq(lock_of("spin_tried | pointer_called").unnamed, LOCK_UNNAMED_NO_CALL);
	cr_expect_eq(lock_of("spin_tried |").unnamed, LOCK_UNNAMED_ARGUMENT);
	cr_expect_eq(lock_of("spin_tried | tasklist_lock").unnamed, LOCK_UNNAMED_NO_CODE);
	cr_expect_eq(lock_of("spin_tried | mount_locked").unnamed, LOCK_UNNAMED_NO_TYPES);
}

Test(lock_flow, without_types_locks_are_still_found_and_globals_named)
{
	kernel->code.types = NULL;
	restart();
	cr_expect_eq(lock_of("spin_tried | files_locked").unnamed, LOCK_UNNAMED_NO_TYPES);
	expect_name("_raw_read_lock | tasklist_locked", "tasklist_lock");
	expect_address("slow_waited | files_locked", "r3-2");
	expect_held("files_held", "[spinlock in close_fd]@0");
}

/* int xfs_trans_commit(struct xfs_trans *), whose first member points to a struct xfs_mount. */
static GBytes *load_module(G_GNUC_UNUSED void *context, const char *module)
{
	size_t size;
	const void *raw = fake_kernel_btf(&size);
	struct btf *base = btf__new(raw, size), *btf = btf__new_empty_split(base);
	int mount = btf__add_struct(btf, "xfs_mount", 24), pointer, prototype;
	uint32_t split_size;
	GBytes *bytes;

	cr_assert_str_eq(module, "xfs");
	btf__add_field(btf, "m_sb_lock", btf__find_by_name(base, "spinlock_t"), 16 * 8, 0);
	pointer = btf__add_ptr(btf, mount);
	pointer = btf__add_ptr(btf, pointer + 2) - 1;
	btf__add_struct(btf, "xfs_trans", 8);
	btf__add_field(btf, "t_mountp", pointer, 0, 0);
	prototype = btf__add_func_proto(btf, 0);
	btf__add_func_param(btf, "tp", pointer + 1);
	btf__add_func(btf, "xfs_trans_commit", BTF_FUNC_GLOBAL, prototype);
	raw = btf__raw_data(btf, &split_size);
	bytes = g_bytes_new(raw, split_size);
	btf__free(btf);
	btf__free(base);
	return bytes;
}

Test(lock_flow, a_module_adds_its_types_to_the_kernels)
{
	kernel_types_set_modules(types, load_module, NULL);
	expect_name("spin_tried | mount_locked", "xfs_mount.m_sb_lock");
	cr_expect_eq(kernel_types_struct(types, NULL, "xfs_mount"), 0);
}

Test(lock_flow, a_lock_is_held_from_the_return_of_the_lock_to_the_call_of_the_unlock)
{
	expect_held("before_files", "");
	expect_held("spin_tried | files_locked", "");
	expect_held("files_locked", "files_struct.file_lock@0");
	expect_held("work files_held close_fd_called", "files_struct.file_lock@1");
	expect_held("_raw_spin_unlock | files_unlocked", "");
	expect_held("files_unlocked", "");
	expect_held("rename_locked", "rename_lock+0x4@0 tasklist_lock@0r");
}

Test(lock_flow, an_interrupted_instruction_is_not_a_return_address)
{
	expect_held("work in_interrupt files_locked", "files_struct.file_lock@2");
	expect_held("work in_interrupt files_unlocked", "");
}

Test(lock_flow, a_lock_that_can_fail_is_held_only_where_it_did_not)
{
	expect_held("try_succeeded", "inode.i_lock@0");
	expect_held("try_failed", "");
	expect_held("writing", "inode.i_rwsem@0");
	expect_held("write_killed", "");
}

Test(lock_flow, callees_take_and_drop_locks_for_their_caller)
{
	expect_held("bucket_locked bucket_returned", "futex_hash_bucket.lock@0");
	expect_held("work bucket_held", "futex_hash_bucket.lock@1");
	expect_held("_raw_spin_unlock | bucket_dropped", "");
	expect_held("bucket_dropped", "");
}

Test(lock_flow, a_callee_can_drop_its_callers_lock_for_a_while)
{
	expect_held("before_yield yield_called", "inode.i_lock@1");
	expect_held("yielded yield_called", "");
	expect_held("spin_tried | after_yield yield_called", "");
	expect_held("after_yield yield_called", "inode.i_lock@1");
	expect_held("cleared", "");
}

Test(lock_flow, a_callee_that_locks_another_of_the_kind_still_drops_its_callers)
{
	expect_held("before_kill kill_called", "inode.i_lock@1");
	expect_held("killed kill_called", "");
}

Test(lock_flow, a_lock_is_gone_once_every_path_of_a_callee_has_dropped_it)
{
	expect_held("drop_either_way drop_called", "[spinlock in hold_through_pointer]@1");
	expect_held("dropped_either_way drop_called", "");
}

Test(lock_flow, a_lock_on_some_paths_only_may_be_held_up_to_its_unlock)
{
	expect_held("maybe_held", "inode.i_lock@0?");
	expect_held("surely_held", "inode.i_lock@0");
	expect_held("asked_done", "");
	expect_held("maybe_set", "inode.i_lock@0?");
	expect_held("set_done", "");
}

Test(lock_flow, a_lock_that_nothing_is_seen_to_drop_is_not_certain)
{
	expect_held("never_dropped work_called", "inode.i_lock@0?");
}

Test(lock_flow, switches_and_cold_parts_are_followed_and_traps_are_not)
{
	expect_name("spin_tried | case_locked", "inode.i_lock");
	expect_held("work in_cold_part", "inode.i_lock@1");
	expect_name("spin_tried | after_warning", "inode.i_lock");
	expect_held("after_failing", "incomplete");
}

Test(lock_flow, a_static_key_goes_either_way_only_in_code_that_is_not_patched_yet)
{
	expect_name("spin_tried | key_locked", "inode.i_lock");
	kernel->code.unpatched = false;
	restart();
	cr_expect_eq(lock_of("spin_tried | key_locked").unnamed, LOCK_UNNAMED_NO_CODE);
}

Test(lock_flow, damaged_code_and_types_still_get_answers)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint8_t changes[256];

	for (unsigned int round = 0; round < 60; round++) {
		for (size_t i = 0; i < sizeof(changes); i++)
			changes[i] = g_rand_int(random);
		fake_kernel_torment(changes, 4 * round);
	}
}

Test(lock_flow_arm64, an_inlined_spinlock_is_held_with_either_kind_of_atomic)
{
	expect_held("lse", "");
	expect_held("files_held", "files_struct.file_lock@0");
	expect_held("files_unlocked", "");
	kernel->code.unpatched = false;
	restart();
	expect_held("lse", "incomplete");
	expect_held("files_held", "files_struct.file_lock@0");
}

Test(lock_flow_arm64, its_slow_path_is_waiting_and_not_holding)
{
	expect_held("slow_waited | files_locked", "");
	expect_name("slow_waited | files_locked", "files_struct.file_lock");
	expect_address("slow_waited | files_locked", "r19+0");
	expect_address("slow_leaving | files_locked", "r19+8");
	expect_address("slow_leaving |", "none");
}

Test(lock_flow_arm64, inlined_trylocks_and_rwlocks_are_known_too)
{
	expect_held("try_succeeded", "inode.i_lock@0");
	expect_held("try_failed", "");
	expect_held("tasklist_held", "tasklist_lock@0r");
	expect_held("queued_read_lock_slowpath | tasklist_held", "");
	expect_held("tasklist_unlocked", "");
	expect_held("ran_once", "");
}

Test(lock_flow_arm64, the_link_register_counts_only_where_there_is_no_frame)
{
	expect_held("work case_locked lr=files_held", "files_struct.file_lock@1-");
	expect_name("queued_spin_lock_slowpath | try_failed lr=files_locked",
		    "files_struct.file_lock");
	expect_held("slow_waited lr=files_held", "");
}

Test(lock_flow_arm64, interrupts_come_on_right_behind_an_inlined_unlock)
{
	struct lock_identity lock;

	cr_assert(lock_flow_irq_unlock(flow, chain("irqs_on"), &lock));
	cr_expect_str_eq(lock.name, "files_struct.file_lock");
	cr_expect_not(lock_flow_irq_unlock(flow, chain("files_unlocked"), &lock));
	cr_expect_not(lock_flow_irq_unlock(flow, chain("irqs_long_on"), &lock));
	cr_expect(code_follows_irq_enable(&kernel->code, at("irqs_on")));
	cr_expect_not(code_follows_irq_enable(&kernel->code, at("irqs_long_on")));
	expect_address("irqs_on", "r1+0");
	expect_address("switched", "r20+0");
	expect_address("irqs_long_on", "none");
}

Test(lock_flow_arm64, a_switch_is_followed_through_its_table)
{
	expect_name("slow_waited | case_locked", "inode.i_lock");
}

Test(lock_flow_arm64, a_page_tables_lock_is_known_by_the_function_that_takes_it)
{
	expect_name("slow_waited | table_locked", "ptdesc.ptl");
}
