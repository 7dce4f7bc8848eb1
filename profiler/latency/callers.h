/* Names the callers of lock code, by the lock-parent walk, once for each distinct chain. */
#pragma once

#include "profiler/model/recording.h"

typedef struct callers Callers;

/** @recording must outlive the result. */
struct callers *callers_create(struct recording *recording);
void callers_destroy(struct callers *callers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Callers, callers_destroy)

/** NULL if --dsos or --symbols rejects the chain. */
const struct frame *callers_find(struct callers *callers, const location_t *locations,
				 unsigned int depth);

/**
 * --lock-parent, and by default all kernel classes but wrapper: a wait can be for any kind of lock,
 * and a wrapper's name often says for which.
 */
struct lock_options callers_lock_options(const struct recording *recording);
/** tracer_trace() under those options. */
bool callers_trace(struct recording *recording, const location_t *locations, unsigned int depth,
		   struct trace *ret);
