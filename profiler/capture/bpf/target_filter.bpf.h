/* Tells BPF programs whether the current task is in the target, and follows the target's forks. */
#pragma once

#include "profiler/capture/bpf/target_filter_maps.h"

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_helpers.h>

#define MAP(name, kind, key_type, value_type, entries) \
	struct {                                       \
		__uint(type, kind);                    \
		__type(key, key_type);                 \
		__type(value, value_type);             \
		__uint(max_entries, entries);          \
	} name SEC(".maps")

MAP(settings, BPF_MAP_TYPE_ARRAY, __u32, struct filter_settings, 1);
MAP(cgroups, BPF_MAP_TYPE_CGROUP_ARRAY, __u32, __u32, FILTER_CGROUPS);
MAP(seeds, BPF_MAP_TYPE_HASH, struct filter_seed, __u32, FILTER_TASKS);
/* By the address of their task_struct, which takes no knowledge of its layout. */
MAP(descendants, BPF_MAP_TYPE_HASH, __u64, __u32, FILTER_TASKS);

/* The including program counts this among its losses: a new task found no room. */
static __always_inline void count_dropped(void);

/* The kernel gives stacks only to programs whose licence allows the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

static __always_inline void *only_entry(void *map)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(map, &zero);
}

/* Both are 0 for a task of another namespace. */
static __always_inline struct bpf_pidns_info current_ids(const struct filter_settings *set)
{
	struct bpf_pidns_info ids = { 0 };

	if (set->namespace_ino) {
		bpf_get_ns_current_pid_tgid(set->namespace_dev, set->namespace_ino, &ids,
					    sizeof(ids));
	} else {
		__u64 both = bpf_get_current_pid_tgid();

		ids.pid = both;
		ids.tgid = both >> 32;
	}
	return ids;
}

/* NULL unless the current task is one of the target's; else whether those that it starts are. */
static __always_inline __u32 *find_current(struct bpf_pidns_info ids)
{
	struct filter_seed process = { ids.tgid, true }, thread = { ids.pid, false };
	__u64 task = bpf_get_current_task();

	return bpf_map_lookup_elem(&seeds, &process) ?:
	       bpf_map_lookup_elem(&descendants, &task) ?:
							  bpf_map_lookup_elem(&seeds, &thread);
}

static __always_inline bool task_counts(const struct filter_settings *set,
					struct bpf_pidns_info ids)
{
	if (set->self && ids.tgid == set->self)
		return false;
	if (set->everyone || (set->by_task && find_current(ids)))
		return true;
	for (__u32 i = 0; i < FILTER_CGROUPS && i < set->cgroups; i++) {
		if (bpf_current_task_under_cgroup(&cgroups, i) == 1)
			return true;
	}
	return false;
}

/* Whether the current task, which has these @ids, is the target's and on one of its CPUs. */
static __always_inline bool in_target(const struct filter_settings *set, struct bpf_pidns_info ids)
{
	return set->cpus[bpf_get_smp_processor_id() % FILTER_CPUS] && task_counts(set, ids);
}

SEC("raw_tp/sched_process_fork")
int lprof_fork(struct bpf_raw_tracepoint_args *ctx)
{
	const struct filter_settings *set = only_entry(&settings);
	__u64 child = ctx->args[1];

	if (!set || !set->by_task)
		return 0;

	__u32 *follows = find_current(current_ids(set));

	if (!follows || !*follows) /* The free of an earlier task there may have been missed. */
		bpf_map_delete_elem(&descendants, &child);
	else if (bpf_map_update_elem(&descendants, &child, follows, BPF_ANY))
		count_dropped();
	return 0;
}

SEC("raw_tp/sched_process_free")
int lprof_free(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 task = ctx->args[0];

	bpf_map_delete_elem(&descendants, &task);
	return 0;
}
