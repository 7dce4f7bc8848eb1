/* Reads what a BPF object that includes lock_sightings.bpf.h has to tell. */
#pragma once

#include "profiler/capture/bpf/loader.h"
#include "profiler/perfdata/lock_waits.h"

struct waiter;

/** @wait has only its address, flags and stack. */
typedef void lock_sighted_fn(void *context, const struct lock_wait_sum *wait);

struct lock_sightings;

/** @loader is loaded, and must outlive the result. */
struct lock_sightings *lock_sightings_create(const struct loader *loader, GError **error);
void lock_sightings_destroy(struct lock_sightings *sightings);

/** Calls @sighted for each wait that was told since the last call. */
void lock_sightings_read(struct lock_sightings *sightings, lock_sighted_fn *sighted, void *context);

/** A sum of no waits, with the address, flags and stack of @waiter. */
struct lock_wait_sum lock_wait_of(const struct waiter *waiter);
