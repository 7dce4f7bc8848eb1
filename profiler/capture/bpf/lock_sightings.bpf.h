/*
 * A lock can be named only while it exists, so programs that sum waits also report each one that
 * is new, or that was last reported a while ago.
 */
#pragma once

#include "profiler/capture/bpf/lock_sightings_maps.h"
#include "profiler/capture/bpf/target_filter.bpf.h"

#define TOLD_SLOTS 4096
#define TELL_AGAIN_NS 50000000

struct told {
	__u64 hash, time_ns;
};

MAP(told, BPF_MAP_TYPE_ARRAY, __u32, struct told, TOLD_SLOTS);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} sightings SEC(".maps");

static __always_inline void tell(struct waiter *waiter, __u64 now)
{
	__u64 hash = waiter->address;

	for (int i = 0; i < WAITER_FRAMES; i++)
		hash = (hash ^ hash >> 29 ^ waiter->stack[i]) * 0x9e3779b97f4a7c15;

	__u32 index = (hash >> 32) % TOLD_SLOTS;
	struct told *slot = bpf_map_lookup_elem(&told, &index);

	if (!slot || (slot->hash == hash && (__s64)(now - slot->time_ns) < TELL_AGAIN_NS))
		return;
	*slot = (struct told){ hash, now };
	bpf_ringbuf_output(&sightings, waiter, sizeof(*waiter), BPF_RB_NO_WAKEUP);
}
