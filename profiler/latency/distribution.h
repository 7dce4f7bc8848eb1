/* The spread of any number of durations, in bounded memory. */
#pragma once

#include "profiler/latency/latency.h"

/* So many durations are kept as they are. */
#define DISTRIBUTION_EXACT 2048
/* More go into buckets, whose middle is within this share of all that they hold. */
#define DISTRIBUTION_ERROR (1.0 / 256)

/* Starts zeroed. */
typedef struct distribution {
	uint64_t count, total_ns, min_ns, max_ns;
	GArray *exact;	    /* uint64_t; NULL once there are buckets */
	uint64_t **octaves; /* the buckets of each power of two, made on demand */
} Distribution;

void distribution_clear(struct distribution *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Distribution, distribution_clear)

void distribution_add(struct distribution *spread, uint64_t ns);
/** Adds durations of which only the sums are known. Percentiles take each to be their mean. */
void distribution_add_sum(struct distribution *spread, const struct latency_stats *sum);
void distribution_merge(struct distribution *spread, const struct distribution *more);

/** A percentile is the shortest duration that so many in a hundred do not exceed. */
struct latency_stats distribution_stats(struct distribution *spread);
/** As latency.histogram. The caller releases it. */
GArray *distribution_histogram(const struct distribution *spread);
