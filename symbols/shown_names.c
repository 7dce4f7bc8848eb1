#include "symbols/shown_names.h"

#include <glib.h>

#include "symbols/name.h"

struct shown_names {
	bool demangle;
	GStringChunk *texts;
	/* Both are keyed by the address of the original. */
	GHashTable *names, *lines;
};

struct shown_names *shown_names_create(bool demangle)
{
	struct shown_names *names = g_new(struct shown_names, 1);

	names->demangle = demangle;
	names->texts = g_string_chunk_new(4096);
	names->names = g_hash_table_new(NULL, NULL);
	names->lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return names;
}

void shown_names_destroy(struct shown_names *names)
{
	g_string_chunk_free(names->texts);
	g_hash_table_unref(names->names);
	g_hash_table_unref(names->lines);
	g_free(names);
}

const char *shown_names_keep(struct shown_names *names, const char *text)
{
	return g_string_chunk_insert_const(names->texts, text);
}

const char *shown_name(struct shown_names *names, const char *name)
{
	if (!name || !names->demangle || name[0] != '_')
		return name;

	const char *shown = g_hash_table_lookup(names->names, name);

	if (!shown) {
		g_autofree char *demangled = name_demangle(name);

		shown = demangled ? shown_names_keep(names, demangled) : name;
		g_hash_table_insert(names->names, (void *)name, (void *)shown);
	}
	return shown;
}

const struct source_line *shown_lines(struct shown_names *names, const struct source_line *lines,
				      unsigned int count, const char *symbol)
{
	struct source_line *shown = g_hash_table_lookup(names->lines, lines);

	if (shown)
		return shown;
	shown = g_memdup2(lines, count * sizeof(*lines));
	if (!shown[count - 1].function)
		shown[count - 1].function = symbol;
	for (unsigned int i = 0; i < count; i++)
		shown[i].function = shown_name(names, shown[i].function) ?: "[unknown]";
	g_hash_table_insert(names->lines, (void *)lines, shown);
	return shown;
}
