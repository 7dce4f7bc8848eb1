/*
 * A task that is born while lprof attaches may inherit an event and be given its own as well, and
 * its descendants inherit both. This lets one copy speak for each task and event on one CPU.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COPY_SLOTS 4096

/* Starts zeroed. A task that loses its slot to another just elects a copy again. */
struct duplicate_filter {
	struct copy_slot {
		uint64_t key;
		uint64_t speaker;
		uint64_t rival;	    /* the first other copy heard since the speaker */
		unsigned int heard; /* how often */
	} slots[COPY_SLOTS];
};

/** Whether to keep a sample of event number @event that came through the copy called @id. */
bool duplicate_filter_admit(struct duplicate_filter *duplicates, uint32_t tid, unsigned int event,
			    uint64_t id);
