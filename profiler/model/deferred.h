/*
 * Deferred call chains: a sample's chain ends in a cookie, and its user frames come in a later
 * record, when the task leaves the kernel. Such samples wait here.
 */
#pragma once

#include "profiler/perfdata/records.h"

struct deferred;

struct deferred *deferred_create(void);
void deferred_destroy(struct deferred *deferred);

static inline bool sample_is_deferred(const struct sample *sample)
{
	return sample->nr_ips >= 2 && sample->ips[sample->nr_ips - 2] == CONTEXT_USER_DEFERRED;
}

/** Copies @record, a deferred sample of @tid. If too many wait, all become ready as they are. */
void deferred_hold(struct deferred *deferred, const struct record *record, int32_t tid);

/** Makes the samples of @tid ready, with the frames of @record if there is one and it is theirs. */
void deferred_release(struct deferred *deferred, int32_t tid, const struct sideband *record);
void deferred_release_all(struct deferred *deferred);

/** The next sample that is ready, or NULL. It is valid until the next call. */
const struct sample *deferred_next(struct deferred *deferred);
