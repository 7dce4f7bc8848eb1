/* Sums a target's lock waits in the kernel, with BPF. */
#pragma once

#include "profiler/capture/bpf/lock_sightings.h"
#include "profiler/capture/target.h"

#define LOCK_COUNTER_ENTRIES 65536

struct lock_counter_options {
	unsigned int entries; /* the most sums, and the most sleeping waits at one time */
	bool by_address;
	bool include_self;
};

typedef struct lock_counter LockCounter;

/** Does all that the build, the kernel or a lack of rights can refuse. Nothing is counted yet. */
struct lock_counter *lock_counter_create(const struct lock_counter_options *options,
					 GError **error);
void lock_counter_destroy(struct lock_counter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockCounter, lock_counter_destroy)

/** @target has passed target_check(). @command is the pid of its command, if that is the target. */
bool lock_counter_start(struct lock_counter *counter, struct target *target, pid_t command,
			GError **error);

/** Borrowed. */
struct lock_sightings *lock_counter_sightings(struct lock_counter *counter);

/** Call once. The caller releases the result. */
struct lock_waits *lock_counter_stop(struct lock_counter *counter);
