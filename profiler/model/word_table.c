#include "profiler/model/word_table.h"

#define FIRST_SIZE 64

static void init_with_size(struct word_table *table, size_t size)
{
	*table = (struct word_table){ g_new0(struct word_entry *, size), size };
}

void word_table_init(struct word_table *table)
{
	init_with_size(table, FIRST_SIZE);
}

struct word_entry *word_table_dissolve(struct word_table *table)
{
	struct word_entry *all = NULL, *entry;

	for (size_t i = 0; i < table->size; i++) {
		while ((entry = table->buckets[i])) {
			table->buckets[i] = entry->next;
			entry->next = all;
			all = entry;
		}
	}
	g_free(table->buckets);
	*table = (struct word_table){ 0 };
	return all;
}

void word_table_add(struct word_table *table, struct word_entry **link, struct word_entry *entry)
{
	size_t size = table->size;

	*link = entry;
	entry->next = NULL;
	if (++table->count <= size)
		return;
	entry = word_table_dissolve(table);
	init_with_size(table, 4 * size);
	for (struct word_entry *next; entry; entry = next) {
		next = entry->next;
		word_table_add(table, word_table_find(table, &entry->key), entry);
	}
}
