/* Finds the event and the time of each of the kernel's records, and where their runs begin. */
#pragma once

#include "profiler/perfdata/batch.h"
#include "profiler/perfdata/event.h"

#define RECENT_IDS 1024

struct indexer {
	struct event_table table;
	/* Ids are handed out in sequence, so a few low bits tell those of one recording apart. */
	struct recent_id {
		uint64_t id;
		const struct event *event;
	} recent[RECENT_IDS];
};

/**
 * Adds to @batch the records from @pos on, and returns where it stopped: at one that is a tool's,
 * has an impossible size or goes past @end.
 */
const uint8_t *indexer_run(struct indexer *indexer, struct batch *batch, const uint8_t *pos,
			   const uint8_t *end);
