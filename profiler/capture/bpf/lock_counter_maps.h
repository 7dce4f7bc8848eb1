/* What the BPF program and its loader share. */
#pragma once

#include <linux/types.h>

/* Up to 4 are BPF's own, and up to 6 lock code. */
#define COUNTER_FRAMES 12
#define COUNTER_BUCKET_BITS 3
/* A task, a soft interrupt, an interrupt and an NMI, each on a lock and on the lock inside it. */
#define COUNTER_SPINS 8

struct counter_key {
	__u64 stack[COUNTER_FRAMES];
	__u64 address;
	__u32 flags;
	__u32 bucket;
};

struct counter_sum {
	__u64 count, total_ns, min_ns, max_ns;
};

struct counter_wait {
	__u64 lock; /* 0 in a free slot */
	__u64 since_ns;
	struct counter_key key;
};

struct counter_cpu {
	__u64 starts, pairs, unmatched_ends, dropped, missed;
	__u64 busy;
	struct counter_wait spins[COUNTER_SPINS];
};
