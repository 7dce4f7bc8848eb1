/* What lock_namer.c shares with the draining threads' side in watch.c. */
#pragma once

#include <stdatomic.h>

#include "profiler/record/locks/address_rules.h"
#include "profiler/record/locks/lock_namer.h"
#include "profiler/record/locks/sighting.h"

struct watch_context {
	struct path_symbols symbols;
	bool holders, late;
	struct address_rules *rules; /* or NULL */

	/* The hashes of the chains that were told. One that another pushes out is told again. */
	_Atomic uint64_t *told;
	size_t told_slots; /* a power of two */

	GAsyncQueue *batches;
	atomic_size_t backlog; /* the frames of those that are not yet done */
	atomic_bool dropped;
};

struct lock_watch *lock_watch_create(struct watch_context *context);
void lock_watch_destroy(struct lock_watch *watch);

/** Call it as a pass over the rings begins. */
void lock_watch_begin(struct lock_watch *watch);

/** A lock_sighted_fn for a wait that is summed in the kernel. @data is the watch. */
void lock_watch_summed(void *data, const struct lock_wait_sum *wait);

void sighting_batch_destroy(struct sighting_batch *batch);
