/* What the draining threads hand to the one that analyses. */
#pragma once

#include "unwind/code/lock_flow.h"

/* A chain that is new, or else a lock that was in use through it. */
struct sighting {
	unsigned int start; /* of the chain in the batch's frames */
	uint16_t depth, parent;
	enum lock_type type;
	uint64_t address; /* or 0 */
	uint64_t first_ns, last_ns;
};

struct sighting_batch {
	GArray *sightings;
	GArray *frames;	 /* uint64_t */
	gint64 since_us; /* no sample is older than this, by the monotonic clock */
};

static inline struct kernel_chain sighting_chain(const struct sighting_batch *batch,
						 const struct sighting *sighting)
{
	return (struct kernel_chain){ &g_array_index(batch->frames, uint64_t, sighting->start),
				      sighting->depth, sighting->parent };
}
