/*
 * The locks that waits were for. A live recording learns a lock's name only after its first waits,
 * so they are collected as they come and named once the recordings are finished.
 */
#pragma once

#include "profiler/model/recording.h"

/* One or more waits, as lock:contention_begin tells of them. */
struct contention {
	struct recording *recording;
	const location_t *locations; /* the waiter's chain */
	unsigned int depth;
	uint64_t address; /* or 0 */
	uint32_t flags;
	uint64_t first_ns, last_ns;
};

struct waited_lock {
	const char *name; /* interned; NULL until waited_locks_name() */
	bool stored;	  /* its recording names locks, so @name says more than the chain does */
};

/** NULL if @lock is, or if its name is not worth showing unasked. */
static inline const char *waited_lock_name(const struct waited_lock *lock)
{
	return lock && lock->stored ? lock->name : NULL;
}

typedef struct waited_locks WaitedLocks;

struct waited_locks *waited_locks_create(void);
void waited_locks_destroy(struct waited_locks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WaitedLocks, waited_locks_destroy)

/** The result lives as long as @locks, and is the same for one address and chain. */
const struct waited_lock *waited_locks_add(struct waited_locks *locks,
					   const struct contention *wait);

/** Names them all. A sentence for each thing that names lacked is added to @remarks, if set. */
void waited_locks_name(struct waited_locks *locks, GPtrArray *remarks);
