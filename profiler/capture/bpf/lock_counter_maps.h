/* What the BPF program and its loader share. */
#pragma once

#include "profiler/capture/bpf/lock_sightings_maps.h"

#define COUNTER_BUCKET_BITS 3
/* A task, a soft interrupt, an interrupt and an NMI, each on a lock and on the lock inside it. */
#define COUNTER_SPINS 8

struct counter_sum {
	__u64 count, total_ns, min_ns, max_ns;
};

struct counter_wait {
	__u64 lock; /* 0 in a free slot */
	__u64 since_ns;
	struct waiter key;
};

struct counter_cpu {
	__u64 starts, pairs, unmatched_ends, dropped, missed;
	__u64 busy;
	struct counter_wait spins[COUNTER_SPINS];
};
