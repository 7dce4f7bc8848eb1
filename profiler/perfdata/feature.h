/* perf's feature sections, to and from a struct header. For this directory's own use. */
#pragma once

#include "profiler/perfdata/event.h"
#include "symbols/cursor.h"

/**
 * Takes what it can from a section. It passes over features that lprof has no use for, and
 * FEATURE_EVENT_DESC, which in a pipe can come before its events.
 */
void feature_decode(struct header *header, unsigned int feature, struct cursor cur);
/** Applies FEATURE_EVENT_DESC. */
void feature_name_events(const struct event_table *table, struct cursor cur);

/** Appends a section. False if there is nothing to say. */
bool feature_encode(GByteArray *out, unsigned int feature, const struct header *header,
		    int zstd_level);

/* The most that one compressed record of lprof's holds. perf sizes its buffer from it. */
#define MAX_INFLATED_SIZE (256 << 10)
