/* The pass over the running kernel's own code. */
#include <criterion/criterion.h>

#include "profiler/record/locks/kernel_view.h"
#include "symbols/kernel/running_kernel.h"
#include "tests/support/needs.h"
#include "unwind/code/locks/frames.h"

static struct kallsyms *symbols;
static struct kernel_view *kernel;
static struct lock_flow *flow;

static void tear_down(void)
{
	lock_flow_destroy(flow);
	if (kernel)
		kernel_view_close(kernel);
	if (symbols)
		kallsyms_destroy(symbols);
}

TestSuite(live_lock_flow, .fini = tear_down);

/* Whether some instruction of the function certainly holds the lock. Its first never does. */
static bool holds(const char *name, const char *lock)
{
	const struct function *function = program_function_named(&flow->program, name);
	g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct held_lock));

	cr_assert_not_null(function, "%s", name);
	for (uint64_t ip = function->symbol.start; ip < function->symbol.end; ip++) {
		lock_flow_held(flow, &(struct kernel_chain){ &ip, 1 }, held);
		cr_assert(ip > function->symbol.start || !held->len);
	}
	for (unsigned int i = 0; i < held->len; i++) {
		const struct held_lock *one = &g_array_index(held, struct held_lock, i);

		if (one->certain && g_str_equal(one->lock.name, lock))
			return true;
	}
	return false;
}

Test(live_lock_flow, well_known_functions_hold_their_well_known_locks)
{
	static const char *const known[][2] = {
		{ "put_unused_fd", "files_struct.file_lock" },
		{ "d_find_any_alias", "inode.i_lock" },
		{ "d_rehash", "dentry.d_lockref.lock" },
		{ "flush_signals", "sighand_struct.siglock" },
		{ "eventfd_ctx_remove_wait_queue", "eventfd_ctx.wqh.lock" },
		{ "vm_brk_flags", "mm_struct.mmap_lock" },
		{ "is_current_pgrp_orphaned", "tasklist_lock" },
		{ "resched_cpu", "rq.__lock" },
	};
	g_autoptr(GError) error = NULL;

	need_lock_names();
	symbols = kallsyms_read(RUNNING_KALLSYMS, NULL);
	kernel = kernel_view_open(symbols, &error);
	cr_assert(kernel && kernel_view_load_types(kernel, &error), "%s", error->message);
	flow = lock_flow_create(&kernel->code);
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		cr_expect(holds(known[i][0], known[i][1]), "%s holds %s", known[i][0], known[i][1]);
}
