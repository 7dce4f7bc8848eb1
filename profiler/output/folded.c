#include "profiler/output/folded.h"

#include <inttypes.h>

#include "profiler/output/text.h"

struct line {
	uint64_t weight;
	char stack[];
};

struct folded {
	bool by_period;
	GHashTable *names; /* interned -> as written */
	GHashTable *lines; /* its stack -> struct line */
	GString *stack;
};

struct folded *folded_create(bool by_period)
{
	struct folded *folded = g_new(struct folded, 1);

	folded->by_period = by_period;
	folded->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	folded->lines = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	folded->stack = g_string_new(NULL);
	return folded;
}

void folded_destroy(struct folded *folded)
{
	g_hash_table_unref(folded->names);
	g_hash_table_unref(folded->lines);
	g_string_free(folded->stack, true);
	g_free(folded);
}

/* The format has no escapes, so a semicolon becomes a colon, as in other tools. */
static const char *written_name(struct folded *folded, const char *name)
{
	char *written = g_hash_table_lookup(folded->names, name);

	if (!written) {
		written = g_strdelimit(text_safe(*name ? name : UNKNOWN_NAME), ";", ':');
		g_hash_table_insert(folded->names, (void *)name, written);
	}
	return written;
}

void folded_add(struct folded *folded, const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	GString *stack = g_string_assign(folded->stack, written_name(folded, entry->comm));

	for (unsigned int i = trace->depth; i-- > trace->first;) {
		g_string_append_c(stack, ';');
		g_string_append(stack, written_name(folded, trace->frames[i]->symbol));
	}

	struct line *line = g_hash_table_lookup(folded->lines, stack->str);

	if (!line) {
		line = g_malloc0(sizeof(*line) + stack->len + 1);
		memcpy(line->stack, stack->str, stack->len);
		g_hash_table_insert(folded->lines, line->stack, line);
	}
	line->weight += folded->by_period ? entry->period : entry->samples;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->stack, ((const struct line *)b)->stack);
}

void folded_write(const struct folded *folded, FILE *out)
{
	g_autoptr(GList) lines = g_list_sort(g_hash_table_get_values(folded->lines), compare_lines);

	for (const GList *link = lines; link; link = link->next) {
		const struct line *line = link->data;

		fprintf(out, "%s %" PRIu64 "\n", line->stack, line->weight);
	}
}
