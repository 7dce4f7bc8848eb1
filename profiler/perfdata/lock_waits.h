/* Lock waits that were summed in the kernel, as PRIVATE_LOCK_WAITS stores them. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

#define LOCK_WAIT_FRAMES_MAX 32
/* Each sum is of durations within one of so many equal parts of a power of two. */
#define LOCK_WAIT_BUCKETS 8

/* Waits of about the same length, with one stack and one kind of lock. */
struct lock_wait_sum {
	uint64_t count, total_ns, min_ns, max_ns;
	uint64_t address; /* of the lock; 0 unless they are by address */
	uint32_t flags;	  /* of lock:contention_begin */
	uint32_t depth;
	uint64_t stack[LOCK_WAIT_FRAMES_MAX]; /* return addresses, from the BPF program upward */
};

typedef struct lock_waits {
	bool by_address;
	uint64_t unmatched_starts, unmatched_ends;
	uint64_t dropped; /* waits for which a map had no room */
	uint64_t missed;  /* events that came while the program was running on that CPU */
	GArray *sums;	  /* struct lock_wait_sum */
} LockWaits;

struct lock_waits *lock_waits_create(void);
void lock_waits_destroy(struct lock_waits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockWaits, lock_waits_destroy)

GBytes *lock_waits_encode(const struct lock_waits *waits);
struct lock_waits *lock_waits_decode(GBytes *bytes, GError **error);
