/*
 * Addresses that a kernel without data symbols does not tell, read from functions that have used
 * them in the same way for many years.
 */
#include "unwind/code/locks/place.h"

static const struct function_flow *flow_named(struct program *program, const char *name)
{
	struct function *function = program_function_named(program, name);

	return function ? function_flow(program, function, 0) : NULL;
}

/* nr_context_switches() reads cpu_rq(cpu)->nr_switches, and no other per-CPU memory. */
static void find_per_cpu(struct program *program, struct landmarks *landmarks)
{
	const struct function_flow *flow = flow_named(program, "nr_context_switches");
	struct kernel_types *types = program->code.types;
	uint32_t runqueues, member;

	if (!flow || !kernel_types_per_cpu(types, "runqueues", &runqueues) ||
	    !kernel_types_member(types, kernel_types_struct(types, NULL, "rq"), "nr_switches",
				 &member, NULL))
		return;
	for (unsigned int i = 0; i < flow->accesses->len; i++) {
		struct value address = g_array_index(flow->accesses, struct access, i).address;
		const struct origin *load = origin_at(flow->origins, address.origin);

		if (load->kind == FROM_LOAD && load->a.origin &&
		    is_kernel_address(load->a.offset)) {
			landmarks->cpu_offsets = load->a.offset;
			landmarks->per_cpu_base = address.offset - member - runqueues;
		}
	}
}

/* vmalloc_to_pfn() takes vmemmap_base from the address of a page. */
static void find_page_array(struct program *program, struct landmarks *landmarks)
{
	const struct function_flow *flow = flow_named(program, "vmalloc_to_pfn");
	const struct access *only =
		flow && flow->accesses->len == 1 ? (void *)flow->accesses->data : NULL;

	if (only && only->width == 8 && only->address.origin == ORIGIN_NONE)
		landmarks->page_array = only->address.offset;
}

const struct landmarks *landmarks_find(struct inquiry *inquiry)
{
	struct landmarks *landmarks = inquiry->landmarks;

	if (!landmarks->found) {
		landmarks->found = true;
		find_per_cpu(inquiry->program, landmarks);
		find_page_array(inquiry->program, landmarks);
	}
	return landmarks;
}

const char *landmarks_page_table_lock(struct kernel_types *types)
{
	return kernel_types_struct(types, NULL, "ptdesc") ? "ptdesc.ptl" : "page.ptl";
}

/* Each function takes just one global lock of the type. */
static const struct {
	const char *name, *function;
	enum lock_type type;
} global_locks[] = {
	{ "tasklist_lock", "is_current_pgrp_orphaned", LOCK_TYPE_RWLOCK },
	{ "rtnl_mutex", "rtnl_lock", LOCK_TYPE_MUTEX },
	{ "inode_hash_lock", "__remove_inode_hash", LOCK_TYPE_SPINLOCK },
	{ "pidmap_lock", "free_pid", LOCK_TYPE_SPINLOCK },
	{ "css_set_lock", "cgroup_task_count", LOCK_TYPE_SPINLOCK },
	{ "cgroup_mutex", "cgroup_kn_unlock", LOCK_TYPE_MUTEX },
	{ "unix_gc_lock", "unix_del_edges", LOCK_TYPE_SPINLOCK },
	{ "sb_lock", "put_super", LOCK_TYPE_SPINLOCK },
	{ "uts_sem", "__x64_sys_newuname", LOCK_TYPE_RWSEM },
	{ "pcpu_lock", "free_percpu", LOCK_TYPE_SPINLOCK },
	{ "blocked_lock_lock", "locks_delete_block", LOCK_TYPE_SPINLOCK },
	{ "kernfs_rename_lock", "kernfs_get_parent", LOCK_TYPE_RWLOCK },
	{ "proc_subdir_lock", "proc_lookup_de", LOCK_TYPE_RWLOCK },
	{ "binfmt_lock", "unregister_binfmt", LOCK_TYPE_RWLOCK },
	{ "nl_table_lock", "netlink_table_grab", LOCK_TYPE_RWLOCK },
	{ "pgd_lock", "pgd_free", LOCK_TYPE_SPINLOCK },
	{ "percpu_counters_lock", "percpu_counter_destroy_many", LOCK_TYPE_SPINLOCK },
	{ "swap_lock", "si_swapinfo", LOCK_TYPE_SPINLOCK },
};

/* 0 unless there is exactly one. */
static uint64_t only_global_lock(const struct function_flow *flow, enum lock_type type)
{
	uint64_t address = 0;

	for (unsigned int i = 0; flow && i < flow->events->len; i++) {
		const struct lock_event *event = flow_event(flow, i);

		if (event->type != type || event->lock.origin != ORIGIN_NONE)
			continue;
		if (address && address != event->lock.offset)
			return 0;
		address = event->lock.offset;
	}
	return address;
}

const char *landmarks_global_lock(struct program *program, uint64_t address, enum lock_type type)
{
	for (size_t i = 0; address && i < G_N_ELEMENTS(global_locks); i++) {
		if (global_locks[i].type == type &&
		    only_global_lock(flow_named(program, global_locks[i].function), type) ==
			    address)
			return global_locks[i].name;
	}
	return NULL;
}

/* Hashed wait queues. Each function returns an element, or locks one first of all. */
static const struct {
	const char *name, *function;
} global_arrays[] = {
	{ "bit_wait_table[]", "__var_waitqueue" },
	{ "folio_wait_table[]", "folio_wait_bit_common" },
};

const char *landmarks_global_array(struct program *program, uint64_t address)
{
	for (size_t i = 0; is_kernel_address(address) && i < G_N_ELEMENTS(global_arrays); i++) {
		const struct function_flow *flow = flow_named(program, global_arrays[i].function);

		if (flow && (flow->events->len ? flow_event(flow, 0)->lock : flow->result).offset ==
				    address)
			return global_arrays[i].name;
	}
	return NULL;
}
