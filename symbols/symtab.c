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
