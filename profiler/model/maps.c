#include "profiler/model/maps.h"

#include "profiler/model/location.h"

/*
 * A sorted array with a gap where it last changed. Mappings come in rising order from /proc and
 * in falling order from mmap(), and either way none has to move.
 */
struct maps {
	unsigned int references;
	unsigned int count, capacity, gap;
	uint64_t version;
	struct mapping last_hit;
	struct mapping slots[];
};

struct maps *maps_ref(struct maps *maps)
{
	if (maps)
		maps->references++;
	return maps;
}

void maps_unref(struct maps *maps)
{
	if (maps && !--maps->references)
		g_free(maps);
}

static struct mapping *mapping_at(struct maps *maps, unsigned int index)
{
	return &maps->slots[index < maps->gap ? index : index + maps->capacity - maps->count];
}

static unsigned int first_ending_after(struct maps *maps, uint64_t address)
{
	unsigned int low = 0, high = maps->count;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (mapping_at(maps, middle)->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* An insertion adds at most two: itself, and the far end of a mapping that it splits. */
static struct maps *make_room(struct maps *maps)
{
	unsigned int count = maps ? maps->count : 0, capacity = count + count / 2 + 6;

	if (maps && maps->references == 1 && count + 2 <= maps->capacity)
		return maps;

	struct maps *copy = g_malloc(sizeof(*copy) + capacity * sizeof(*copy->slots));

	*copy = (struct maps){
		.references = 1, .count = count, .capacity = capacity, .gap = count
	};
	for (unsigned int i = 0; i < count; i++)
		copy->slots[i] = *mapping_at(maps, i);
	maps_unref(maps);
	return copy;
}

static void move_gap(struct maps *maps, unsigned int index)
{
	struct mapping *before = maps->slots, *after = before + maps->capacity - maps->count;

	if (index < maps->gap)
		memmove(after + index, before + index, (maps->gap - index) * sizeof(*before));
	else
		memmove(before + maps->gap, after + maps->gap,
			(index - maps->gap) * sizeof(*before));
	maps->gap = index;
}

static void put_in_gap(struct maps *maps, struct mapping mapping)
{
	maps->slots[maps->gap++] = mapping;
	maps->count++;
}

struct maps *maps_insert(struct maps *maps, const struct mapping *mapping, uint64_t version)
{
	struct mapping first = { UINT64_MAX }, last = { 0 };

	maps = make_room(maps);
	maps->version = version;
	maps->last_hit = (struct mapping){ 0 };

	move_gap(maps, first_ending_after(maps, mapping->start));
	while (maps->gap < maps->count && mapping_at(maps, maps->gap)->start < mapping->end) {
		last = *mapping_at(maps, maps->gap);
		if (last.start < first.start)
			first = last;
		maps->count--;
	}

	if (first.start < mapping->start)
		put_in_gap(maps, (struct mapping){ first.start, mapping->start, first.location });
	if (location_is_known(mapping->location))
		put_in_gap(maps, *mapping);
	if (last.end > mapping->end)
		put_in_gap(maps, (struct mapping){ mapping->end, last.end,
						   last.location + (mapping->end - last.start) });
	return maps;
}

const struct mapping *maps_find(struct maps *maps, uint64_t address)
{
	if (!maps)
		return NULL;
	if (address - maps->last_hit.start < maps->last_hit.end - maps->last_hit.start)
		return &maps->last_hit;

	unsigned int index = first_ending_after(maps, address);

	if (index == maps->count || mapping_at(maps, index)->start > address)
		return NULL;
	maps->last_hit = *mapping_at(maps, index);
	return &maps->last_hit;
}

uint64_t maps_version(const struct maps *maps)
{
	return maps ? maps->version : 0;
}

location_t maps_locate(struct maps *maps, uint64_t address)
{
	const struct mapping *mapping = maps_find(maps, address);

	return mapping ? mapping->location + (address - mapping->start) : LOCATION_UNKNOWN;
}
