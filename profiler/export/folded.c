/* Stacks are merged and sorted as arrays of names, which is far cheaper than as text. */
#include "profiler/export/folded.h"

#include <inttypes.h>

#include "profiler/output/text.h"
#include "symbols/hash.h"

struct name {
	char *text;
	size_t length;
};

struct line {
	uint64_t weight;
	uint32_t hash, depth;
	const struct name *names[]; /* as they are written */
};

struct folded {
	bool by_period;
	GHashTable *by_original; /* interned -> struct name */
	GHashTable *by_text;	 /* owns them */
	GHashTable *known;	 /* the set of lines */
	GPtrArray *lines;
	GByteArray *scratch;
};

static guint line_hash(const void *line)
{
	return ((const struct line *)line)->hash;
}

static gboolean line_equal(const void *a, const void *b)
{
	const struct line *x = a, *y = b;

	return x->depth == y->depth && !memcmp(x->names, y->names, x->depth * sizeof(*x->names));
}

struct folded *folded_create(bool by_period)
{
	struct folded *folded = g_new(struct folded, 1);

	folded->by_period = by_period;
	folded->by_original = g_hash_table_new(NULL, NULL);
	folded->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	folded->known = g_hash_table_new(line_hash, line_equal);
	folded->lines = g_ptr_array_new_with_free_func(g_free);
	folded->scratch = g_byte_array_new();
	return folded;
}

void folded_destroy(struct folded *folded)
{
	g_hash_table_unref(folded->by_original);
	g_hash_table_unref(folded->by_text);
	g_hash_table_unref(folded->known);
	g_ptr_array_unref(folded->lines);
	g_byte_array_unref(folded->scratch);
	g_free(folded);
}

/* The format has no escapes, so a semicolon becomes a colon, as in other tools. */
static struct name *add_name(struct folded *folded, const char *original)
{
	g_autofree char *text =
		g_strdelimit(text_safe(*original ? original : UNKNOWN_NAME), ";", ':');
	struct name *name = g_hash_table_lookup(folded->by_text, text);

	if (!name) {
		name = g_memdup2(&(struct name){ text, strlen(text) }, sizeof(*name));
		g_hash_table_insert(folded->by_text, g_steal_pointer(&text), name);
	}
	g_hash_table_insert(folded->by_original, (void *)original, name);
	return name;
}

static void extend(struct folded *folded, struct line *line, const char *original)
{
	const struct name *name =
		g_hash_table_lookup(folded->by_original, original) ?: add_name(folded, original);

	line->names[line->depth++] = name;
	line->hash = hash_mix(line->hash, (uintptr_t)name) >> 32;
}

void folded_add(struct folded *folded, const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	size_t size = sizeof(struct line) + (1 + trace->depth - trace->first) * sizeof(void *);
	struct line *wanted = (void *)g_byte_array_set_size(folded->scratch, size)->data;

	*wanted = (struct line){ 0 };
	extend(folded, wanted, entry->context.comm);
	for (unsigned int i = trace->depth; i-- > trace->first;)
		extend(folded, wanted, trace->frames[i]->symbol);

	struct line *line = g_hash_table_lookup(folded->known, wanted);

	if (!line) {
		line = g_memdup2(wanted, size);
		g_hash_table_add(folded->known, line);
		g_ptr_array_add(folded->lines, line);
	}
	line->weight += folded->by_period ? entry->period : entry->samples;
}

static int compare_lines(const void *a, const void *b)
{
	const struct line *x = *(struct line *const *)a, *y = *(struct line *const *)b;

	for (uint32_t i = 0; i < MIN(x->depth, y->depth); i++) {
		if (x->names[i] != y->names[i])
			return strcmp(x->names[i]->text, y->names[i]->text);
	}
	return (int)x->depth - (int)y->depth;
}

void folded_write(struct folded *folded, FILE *out)
{
	g_ptr_array_sort(folded->lines, compare_lines);
	for (unsigned int i = 0; i < folded->lines->len; i++) {
		const struct line *line = folded->lines->pdata[i];

		for (uint32_t j = 0; j < line->depth; j++) {
			fwrite_unlocked(line->names[j]->text, 1, line->names[j]->length, out);
			putc_unlocked(j + 1 < line->depth ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", line->weight);
	}
}
