/* Finds who owns the mutexes and rwsems that a target waits for, with BPF. It needs BTF. */
#pragma once

#include "profiler/capture/bpf/lock_sightings.h"
#include "profiler/capture/target.h"
#include "profiler/perfdata/lock_owners.h"

typedef struct owner_counter OwnerCounter;

/** With room for @entries sums. Nothing is counted yet. */
struct owner_counter *owner_counter_create(unsigned int entries, GError **error);
void owner_counter_destroy(struct owner_counter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnerCounter, owner_counter_destroy)

/** The arguments are those of target_filter_aim(). */
bool owner_counter_start(struct owner_counter *counter, struct target *target, pid_t command,
			 bool include_self, GError **error);

/** Borrowed. */
struct lock_sightings *owner_counter_sightings(struct owner_counter *counter);

/** Call once. The caller releases the result. */
struct lock_owners *owner_counter_stop(struct owner_counter *counter);
