/*
 * A hash table of entries that hold their own key of a few words. It is searched for every event,
 * where GLib's calls through pointers, and its second search to add or remove, are a fifth of
 * the time.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KEY_WORDS 5

struct word_key {
	uint64_t words[KEY_WORDS];
};

/* The first member of what is stored. The table does not own it. */
struct word_entry {
	struct word_key key;
	struct word_entry *next;
};

struct word_table {
	struct word_entry **buckets;
	size_t size, count;
};

void word_table_init(struct word_table *table);
/** Returns all entries, linked by @next, and leaves a table to be initialized or forgotten. */
struct word_entry *word_table_dissolve(struct word_table *table);

/** The link that points to the entry, or to NULL. It is valid until the table changes. */
static inline struct word_entry **word_table_find(const struct word_table *table,
						  const struct word_key *key)
{
	/* One for each word, so that no product waits for another. */
	static const uint64_t factors[KEY_WORDS] = { 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9,
						     0x94d049bb133111eb, 0xd6e8feb86659fd93,
						     0xff51afd7ed558ccd };
	uint64_t hash = 0;

#pragma GCC unroll 8
	for (unsigned int i = 0; i < KEY_WORDS; i++)
		hash += key->words[i] * factors[i];

	struct word_entry **link = &table->buckets[(unsigned __int128)hash * table->size >> 64];

	while (*link && memcmp(&(*link)->key, key, sizeof(*key)) != 0)
		link = &(*link)->next;
	return link;
}

/** @link is what word_table_find() gave for the entry's key, and points to NULL. */
void word_table_add(struct word_table *table, struct word_entry **link, struct word_entry *entry);

static inline void word_table_remove(struct word_table *table, struct word_entry **link)
{
	*link = (*link)->next;
	table->count--;
}
