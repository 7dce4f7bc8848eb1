#include "profiler/model/location.h"

#define REGIONS_MAX ((1U << (64 - REGION_SHIFT)) - 1)

struct regions {
	GPtrArray *list; /* a region's index is its position plus one */
	GHashTable *set;
};

static guint region_hash(gconstpointer key)
{
	const struct region *region = key;

	return g_direct_hash(region->dso) ^ (region->base / REGION_ALIGN + region->module_epoch);
}

static gboolean region_equal(gconstpointer a, gconstpointer b)
{
	const struct region *x = a, *y = b;

	return x->dso == y->dso && x->base == y->base && x->module_epoch == y->module_epoch;
}

struct regions *regions_create(void)
{
	struct regions *regions = g_new(struct regions, 1);

	regions->list = g_ptr_array_new_with_free_func(g_free);
	regions->set = g_hash_table_new(region_hash, region_equal);
	return regions;
}

void regions_destroy(struct regions *regions)
{
	g_hash_table_unref(regions->set);
	g_ptr_array_unref(regions->list);
	g_free(regions);
}

static location_t locate(struct regions *regions, struct dso *dso, uint64_t offset,
			 unsigned int epoch)
{
	struct region key = { dso, offset - offset % REGION_ALIGN, .module_epoch = epoch };
	struct region *region = g_hash_table_lookup(regions->set, &key);

	if (!region) {
		if (regions->list->len == REGIONS_MAX)
			return LOCATION_UNKNOWN;
		key.location = (location_t)(regions->list->len + 1) << REGION_SHIFT;
		region = g_memdup2(&key, sizeof(key));
		g_ptr_array_add(regions->list, region);
		g_hash_table_add(regions->set, region);
	}
	return region->location + offset % REGION_ALIGN;
}

location_t regions_locate(struct regions *regions, struct dso *dso, uint64_t offset)
{
	return locate(regions, dso, offset, 0);
}

location_t regions_locate_kernel(struct regions *regions, uint64_t address, unsigned int epoch)
{
	return locate(regions, NULL, address, epoch);
}

const struct region *regions_get(const struct regions *regions, location_t location)
{
	return regions->list->pdata[(location >> REGION_SHIFT) - 1];
}
