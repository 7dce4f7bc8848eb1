/* What the BPF program that finds locks' owners shares with its loader. */
#pragma once

#include "profiler/capture/bpf/lock_sightings_maps.h"

#define OWNER_FRAMES 16
#define OWNER_COMM_SIZE 16

/* As enum owner_state. */
#define FOUND_NOBODY 0
#define FOUND_READERS 1
#define FOUND_RUNNING 2
#define FOUND_PREEMPTED 3
#define FOUND_ASLEEP 4

struct owner_key {
	struct waiter waiter;
	__u64 stack[OWNER_FRAMES];
	char comm[OWNER_COMM_SIZE];
	__u32 pid, tid;
	__u64 state;
};

struct owner_sum {
	__u64 count, total_ns, max_ns;
};
