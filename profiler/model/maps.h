/* The code mapped in one process. After a fork it is shared until one side changes it. */
#pragma once

#include "profiler/model/frame.h"

struct mapping {
	uint64_t start, end;
	location_t location; /* of @start */
};

/* NULL is an empty one. */
struct maps;

struct maps *maps_ref(struct maps *maps);
void maps_unref(struct maps *maps);

/**
 * Puts @mapping over whatever was there, or only unmaps that if its location is unknown. It takes
 * over the reference to @maps and returns one. @version must be new, and not 0.
 */
struct maps *maps_insert(struct maps *maps, const struct mapping *mapping, uint64_t version);

/** NULL if nothing is mapped there. Valid until the next change. */
const struct mapping *maps_find(struct maps *maps, uint64_t address);

/** The first code that was put in @maps, which is not NULL: after an exec, the program's own. */
const struct mapping *maps_first(const struct maps *maps);

/** Copies the mappings in order, and returns how many. 0 if there are more than @room. */
unsigned int maps_copy(const struct maps *maps, struct mapping *ret, unsigned int room);

/** Equal versions have equal mappings. */
uint64_t maps_version(const struct maps *maps);

/** LOCATION_UNKNOWN if nothing is mapped there. */
location_t maps_locate(struct maps *maps, uint64_t address);
