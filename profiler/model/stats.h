/* What reading a recording has met. */
#pragma once

#include "unwind/stack_walk.h"

/* So far; final after recording_finish(). */
struct recording_stats {
	uint64_t samples; /* filtered or not; of an aggregated recording, the hits counted */
	uint64_t lost;
	uint32_t lost_cpu; /* of the latest loss, or NO_CPU */
	uint64_t throttles;
	uint64_t kernel_changes;	   /* after each, a kernel location may have another name */
	uint64_t malformed;		   /* records too short for their fields */
	uint64_t first_time, last_time;	   /* of samples */
	uint64_t unwind_ends[UNWIND_ENDS]; /* of the copied stacks that were unwound */
	bool complete;
};

/** The value of -m to advise after a loss with rings of @pages. */
static inline uint64_t ring_pages_advised(uint64_t pages)
{
	return pages < 16 ? 64 : 4 * pages;
}
