/* What the BPF programs that see lock waits tell their loaders while they run. */
#pragma once

#include <linux/types.h>

#include "symbols/kernel/contention_flags.h"

/* Up to 4 are BPF's own, and up to 6 lock code. */
#define WAITER_FRAMES 12

struct waiter {
	__u64 stack[WAITER_FRAMES]; /* return addresses, and then zeros */
	__u64 address;		    /* of the lock, or 0 */
	__u32 flags;
	__u32 bucket; /* for the program's own use */
};
