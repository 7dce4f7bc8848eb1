/* Waits for sleeping locks, summed by the lock's owner, as PRIVATE_LOCK_OWNERS stores them. */
#pragma once

#include "profiler/perfdata/lock_waits.h"

/* What had the lock when a wait began. Recordings store these numbers. */
enum owner_state {
	OWNER_UNKNOWN, /* it was changing hands */
	OWNER_READERS, /* the kernel does not keep track of who they are */
	OWNER_RUNNING,
	OWNER_PREEMPTED,
	OWNER_ASLEEP,
	OWNER_STATES,
};

struct lock_owner_sum {
	struct lock_wait_sum waits; /* of any length, and without their minimum */
	enum owner_state state;
	/* From OWNER_RUNNING on. The ids are those of the initial pid namespace. */
	int32_t pid, tid;
	char comm[16];
	uint32_t depth; /* 0 while it runs */
	uint64_t stack[LOCK_WAIT_FRAMES_MAX];
};

typedef struct lock_owners {
	bool with_stacks; /* the kernel could give them */
	uint64_t dropped; /* waits for which a map had no room */
	GArray *sums;	  /* struct lock_owner_sum */
} LockOwners;

struct lock_owners *lock_owners_create(void);
void lock_owners_destroy(struct lock_owners *owners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockOwners, lock_owners_destroy)

GBytes *lock_owners_encode(const struct lock_owners *owners);
/** @bytes is untrusted. The error begins "they are". */
struct lock_owners *lock_owners_decode(GBytes *bytes, GError **error);
