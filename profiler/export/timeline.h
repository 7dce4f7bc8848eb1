/* Lock time by CPU and by slice of time, in memory that does not grow with the recording. */
#pragma once

#include "profiler/model/count/profile.h"

#define TIMELINE_COLUMNS 256

/* Idle samples count too: a CPU that sleeps is not one that spins. */
struct timeline_cell {
	const char *event_name; /* interned */
	uint32_t cpu;		/* NO_CPU for the sum over all CPUs */
	uint64_t slice;		/* time / slice_ns */
	uint64_t samples, period, lock_period;
};

typedef struct timeline {
	GHashTable *cells; /* a set of struct timeline_cell; none is empty */
	uint64_t slice_ns;
	uint64_t first_slice, last_slice; /* they span at most TIMELINE_COLUMNS */
	struct lock_options locks;
	struct profile *batch;
	unsigned int batch_samples;
} Timeline;

/** @locks says what lock time is. @recording must outlive the result. */
struct timeline *timeline_create(struct recording *recording, const struct lock_options *locks);
void timeline_destroy(struct timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_destroy)

/** Counts the sample that recording_next() gave last. */
void timeline_add(struct timeline *timeline, const struct sample *sample);

/** Call after recording_finish(). Widens the slices until most hold enough samples for a share. */
void timeline_finish(struct timeline *timeline);

/** Makes the slices twice as wide. */
void timeline_coarsen(struct timeline *timeline);
unsigned int timeline_columns(const struct timeline *timeline);
