/* Cuts a sample down to what --depth keeps, before it is written. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/kernel/lock_ranges.h"

/* A tracepoint's chain may repeat its first address, and start in the tracing code. */
#define TRACING_FRAMES 2

struct trim {
	unsigned int depth;		  /* 0 leaves chains alone */
	const struct lock_ranges *ranges; /* NULL leaves those that start in the kernel alone */
	bool user_locks; /* --lock-func may name user functions, which have no names yet */
};

/**
 * Shortens @record in place. @sample was parsed from it, and its chain, user registers and stack
 * are kept in step. A stack copy is cut to what the kernel filled, and goes altogether if the depth
 * ends in the kernel and the sample cannot be waiting for a user lock.
 */
void trim_sample(const struct trim *trim, struct perf_event_header *record, struct sample *sample);
