/* What the target filter's BPF code and its loader share. */
#pragma once

#include <linux/types.h>

#define FILTER_CPUS 8192
#define FILTER_CGROUPS 16
#define FILTER_TASKS 65536

struct filter_settings {
	__u64 namespace_dev, namespace_ino; /* of the ids here; 0 for the initial namespace */
	__u32 self;			    /* the process to leave out, or 0 */
	__u32 cgroups;			    /* how many are in their map */
	__u8 enabled, everyone, by_task;
	__u8 cpus[FILTER_CPUS];
};

/* A task that was in the target from the start. Its value is whether those that it starts are. */
struct filter_seed {
	__u32 id;
	__u32 is_process;
};
