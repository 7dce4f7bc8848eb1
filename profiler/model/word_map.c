#include "profiler/model/word_map.h"

#include "symbols/huge_pages.h"

#define FIRST_SLOTS 64
#define CHUNK_DOUBLINGS 11 /* from 4 KiB to 8 MiB */

void word_map_init(struct word_map *map)
{
	*map = (struct word_map){
		.slots = g_new0(struct word_slot, FIRST_SLOTS),
		.mask = FIRST_SLOTS - 1,
		.chunks = g_ptr_array_new_with_free_func(g_free),
	};
}

void word_map_deinit(struct word_map *map)
{
	g_free(map->slots);
	g_ptr_array_unref(map->chunks);
}

void *word_map_alloc(struct word_map *map, size_t size)
{
	size += -size % sizeof(uint64_t);
	if (size > map->room_left) {
		map->room_left = MAX(size, (size_t)4096 << MIN(map->chunks->len, CHUNK_DOUBLINGS));
		map->room = prefer_huge_pages(g_malloc0(map->room_left), map->room_left);
		g_ptr_array_add(map->chunks, map->room);
	}
	map->room_left -= size;
	map->room += size;
	return map->room - size;
}

static void grow(struct word_map *map)
{
	g_autofree struct word_slot *old = map->slots;
	size_t count = map->mask + 1;

	map->slots = huge_table(2 * count * sizeof(*old));
	map->mask = 2 * count - 1;
	for (size_t i = 0; i < count; i++) {
		if (old[i].value)
			*word_map_slot(map, old[i].key) = old[i];
	}
}

void word_map_insert(struct word_map *map, uint64_t key, void *value)
{
	if (++map->count * 3 > map->mask * 2)
		grow(map);
	*word_map_slot(map, key) = (struct word_slot){ key, value };
}

void *word_map_get(struct word_map *map, uint64_t first, uint64_t second, size_t size)
{
	uint64_t hash = hash_mix(hash_mix(0, first), second), *key;

	for (; (key = word_map_find(map, hash)); hash++) {
		if (key[0] == first && key[1] == second)
			return key + 2;
	}
	key = word_map_alloc(map, 2 * sizeof(*key) + size);
	key[0] = first;
	key[1] = second;
	word_map_insert(map, hash, key);
	return key + 2;
}
