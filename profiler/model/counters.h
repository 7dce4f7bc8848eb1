/*
 * Samples that read counters, as in perf's {cycles,instructions}:S. Each stands for one sample of
 * every event that it read, whose period is what that event has counted since the last.
 */
#pragma once

#include "profiler/perfdata/source.h"

/* Starts zeroed. */
struct counters {
	GHashTable *totals;
	unsigned int next; /* in the current sample */
};

void counters_deinit(struct counters *counters);

/** Whether @sample is one of these. */
static inline bool sample_reads_counters(const struct sample *sample)
{
	return sample->nr_counters && sample->event->attr.read_format & PERF_FORMAT_ID;
}

/** Fills @ret from the next counter of @sample that has moved. False after the last. */
bool counters_next(struct counters *counters, const struct source *source,
		   const struct sample *sample, struct sample *ret);
