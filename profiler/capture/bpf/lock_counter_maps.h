/* What the BPF program and its loader share. */
#pragma once

#include <linux/types.h>

/* Up to 4 are BPF's own, and up to 6 lock code. */
#define COUNTER_FRAMES 12
#define COUNTER_BUCKET_BITS 3
#define COUNTER_CPUS 8192
#define COUNTER_CGROUPS 16
#define COUNTER_TASKS 65536
/* A task, a soft interrupt, an interrupt and an NMI, each on a lock and on the lock inside it. */
#define COUNTER_SPINS 8

struct counter_settings {
	__u64 namespace_dev, namespace_ino; /* of the ids here; 0 for the initial namespace */
	__u32 self;			    /* the process to leave out, or 0 */
	__u32 cgroups;			    /* how many are in their map */
	__u8 enabled, everyone, by_task, by_address;
	__u8 cpus[COUNTER_CPUS];
};

/* A task that was in the target from the start. Its value is whether those that it starts are. */
struct counter_seed {
	__u32 id;
	__u32 is_process;
};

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
