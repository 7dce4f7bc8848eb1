/*
 * Small objects by the hundred thousand, found by a 64-bit key and freed together. GHashTable and
 * malloc() take three cache misses for what this does in one.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "symbols/hash.h"

struct word_slot {
	uint64_t key;
	void *value; /* NULL if free */
};

struct word_map {
	struct word_slot *slots;
	size_t mask, count;
	GPtrArray *chunks;
	char *room;
	size_t room_left;
};

void word_map_init(struct word_map *map);
void word_map_deinit(struct word_map *map);

/** @size zeroed bytes that never move and live as long as @map, whether or not it lists them. */
void *word_map_alloc(struct word_map *map, size_t size);

/** Replaces what @key had. @value must not be NULL. */
void word_map_insert(struct word_map *map, uint64_t key, void *value);

/**
 * The object of @size bytes for a key of two words, zeroed if it is new. A map that is filled this
 * way is used in no other.
 */
void *word_map_get(struct word_map *map, uint64_t first, uint64_t second, size_t size);

static inline size_t word_map_hash(uint64_t key)
{
	return hash_mix(0, key ^ key >> 32) >> 32;
}

/** Before many look-ups in a row, so that their cache misses overlap. */
static inline void word_map_prefetch(const struct word_map *map, uint64_t key)
{
	__builtin_prefetch(&map->slots[word_map_hash(key) & map->mask]);
}

static inline struct word_slot *word_map_slot(const struct word_map *map, uint64_t key)
{
	for (size_t i = word_map_hash(key);; i++) {
		struct word_slot *slot = &map->slots[i & map->mask];

		if (slot->key == key || !slot->value)
			return slot;
	}
}

static inline void *word_map_find(const struct word_map *map, uint64_t key)
{
	return word_map_slot(map, key)->value;
}
