#include "symbols/symtab.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct symtab {
	struct symbol *symbols;
	size_t count, capacity;
	GStringChunk *names; /* NULL until one is kept */
};

struct symtab *symtab_create(void)
{
	return g_new0(struct symtab, 1);
}

void symtab_destroy(struct symtab *table)
{
	if (!table)
		return;
	if (table->names)
		g_string_chunk_free(table->names);
	g_free(table->symbols);
	g_free(table);
}

void symtab_add(struct symtab *table, uint64_t start, uint64_t end, const char *name)
{
	if (start >= end)
		return;
	if (table->count == table->capacity) {
		table->capacity = MAX(4, 2 * table->capacity);
		table->symbols = g_renew(struct symbol, table->symbols, table->capacity);
	}
	table->symbols[table->count++] = (struct symbol){ start, end, name };
}

const char *symtab_keep(struct symtab *table, const char *name, size_t length)
{
	if (!table->names)
		table->names = g_string_chunk_new(512);
	return g_string_chunk_insert_len(table->names, name, length);
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

size_t symtab_settle(struct symtab *table)
{
	struct symbol *symbols = table->symbols;
	size_t kept = 0, dropped = 0;

	if (table->count)
		qsort(symbols, table->count, sizeof(*symbols), compare_starts);
	for (size_t first = 0, next; first < table->count; first = next) {
		struct symbol run = symbols[first];
		bool agree = true;

		for (next = first + 1; next < table->count && symbols[next].start < run.end;
		     next++) {
			agree = agree && !strcmp(symbols[next].name, run.name);
			run.end = MAX(run.end, symbols[next].end);
		}
		if (agree)
			symbols[kept++] = run;
		else
			dropped += next - first;
	}
	table->count = kept;
	return dropped;
}

/* Appends @newer to @out, and what it leaves uncovered of @older. Both are settled. */
static bool overlay(struct symtab *out, const struct symtab *older, const struct symtab *newer)
{
	size_t next = 0;
	uint64_t done = 0; /* all below is in @out */
	bool lost = false;

	for (size_t i = 0; i <= newer->count; i++) {
		struct symbol top = i < newer->count
					    ? newer->symbols[i]
					    : (struct symbol){ UINT64_MAX, UINT64_MAX, "" };

		for (; next < older->count && older->symbols[next].start < top.end; next++) {
			const struct symbol *old = &older->symbols[next];

			symtab_add(out, MAX(old->start, done), MIN(old->end, top.start), old->name);
			lost = lost || (old->end > top.start && strcmp(old->name, top.name) != 0);
			if (old->end > top.end)
				break;
		}
		symtab_add(out, top.start, top.end, top.name);
		done = top.end;
	}
	return lost;
}

/* A merge sort, in which the second half lies over the first. */
static bool settle_latest(struct symtab *out, const struct symbol *symbols, size_t count)
{
	struct symtab older = { 0 }, newer = { 0 };
	size_t sorted = 1, half = count / 2;

	while (sorted < count && symbols[sorted - 1].end <= symbols[sorted].start)
		sorted++;
	if (sorted >= count) {
		for (size_t i = 0; i < count; i++)
			symtab_add(out, symbols[i].start, symbols[i].end, symbols[i].name);
		return false;
	}

	bool lost = settle_latest(&older, symbols, half);

	lost |= settle_latest(&newer, symbols + half, count - half);
	lost |= overlay(out, &older, &newer);
	g_free(older.symbols);
	g_free(newer.symbols);
	return lost;
}

bool symtab_settle_latest(struct symtab *table)
{
	g_autofree struct symbol *added = g_steal_pointer(&table->symbols);
	size_t count = table->count;

	table->count = table->capacity = 0;
	return settle_latest(table, added, count);
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t address)
{
	if (!table || !table->count)
		return NULL;

	const struct symbol *symbol = table->symbols;

	for (size_t left = table->count; left > 1; left -= left / 2) {
		if (symbol[left / 2].start <= address)
			symbol += left / 2;
	}
	return symbol->start <= address && address < symbol->end ? symbol : NULL;
}

const struct symbol *symtab_symbols(const struct symtab *table, size_t *count_ret)
{
	*count_ret = table->count;
	return table->symbols;
}

const struct symbol *symtab_find_name(const struct symtab *table, const char *name)
{
	for (size_t i = 0; table && i < table->count; i++) {
		if (table->symbols[i].name[0] == name[0] && !strcmp(table->symbols[i].name, name))
			return &table->symbols[i];
	}
	return NULL;
}
