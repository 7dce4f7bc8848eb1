/*
 * How a location_t is packed: a region's index, flags, and an offset in the region. A region is a
 * window on one file or on the kernel, so turning an address into a location takes one addition.
 */
#pragma once

#include "profiler/model/frame.h"

#define REGION_ALIGN (UINT64_C(1) << 36)
#define LOCATION_OFFSET (2 * REGION_ALIGN - 1)
#define LOCATION_RETURN (UINT64_C(1) << 37)
#define LOCATION_KERNEL (UINT64_C(1) << 38)
/*
 * Follows the leaf, and only names can tell whether it belongs in the chain. With LOCATION_RETURN
 * it is the link register; without, it is where the chain began when that was not the leaf.
 */
#define LOCATION_CANDIDATE (UINT64_C(1) << 39)
#define REGION_SHIFT 40

#define LOCATION_UNKNOWN 0

struct region {
	struct dso *dso; /* NULL for the kernel */
	uint64_t base;
	location_t location; /* of @base */
	unsigned int module_epoch;
};

struct regions;

struct regions *regions_create(void);
void regions_destroy(struct regions *regions);

/**
 * The location of @offset in @dso. The next REGION_ALIGN bytes have the locations that follow it.
 * LOCATION_UNKNOWN if there is no room for another region.
 */
location_t regions_locate(struct regions *regions, struct dso *dso, uint64_t offset);

/** The same in the kernel, where an address is another location in each epoch of its modules. */
location_t regions_locate_kernel(struct regions *regions, uint64_t address, unsigned int epoch);

/** The region of any location but LOCATION_UNKNOWN. It lives as long as @regions. */
const struct region *regions_get(const struct regions *regions, location_t location);

static inline bool location_is_known(location_t location)
{
	return location >> REGION_SHIFT;
}
