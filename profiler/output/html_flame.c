#include "profiler/output/html_page.h"

#define SMALL_NAME "[too small to keep]"

struct writer {
	double threshold;
	struct json_object *names, *frames;
	GHashTable *name_indexes; /* interned name -> its index in @names, plus one */
	unsigned int kept;
};

static double name_index(struct writer *writer, const char *name)
{
	unsigned int index = GPOINTER_TO_UINT(g_hash_table_lookup(writer->name_indexes, name));

	if (!index) {
		json_object_array_add(writer->names, html_text(name));
		index = json_object_array_length(writer->names);
		g_hash_table_insert(writer->name_indexes, (void *)name, GUINT_TO_POINTER(index));
	}
	return index - 1;
}

static void write_frame(struct writer *writer, const struct flame_node *node, unsigned int depth)
{
	double symbol = name_index(writer, node->symbol), dso = name_index(writer, node->dso);

	json_object_array_add(writer->frames,
			      HTML_NUMBERS(depth, symbol, dso, node->kind, node->samples,
					   node->value[BASE], node->value[NEW]));
}

/* Small children are summed, so that they do not pass for their parent's own time. */
static void write_tree(struct writer *writer, const struct flame_node *node, unsigned int depth)
{
	struct flame_node small[] = { { SMALL_NAME }, { SMALL_NAME, .kind = FLAME_LOCK } };

	write_frame(writer, node, depth);
	for (const struct flame_node *child = node->child; child; child = child->sibling) {
		struct flame_node *sum = &small[child->kind == FLAME_LOCK];

		if (flame_node_weight(child) > writer->threshold) {
			writer->kept++;
			write_tree(writer, child, depth + 1);
			continue;
		}
		sum->samples += child->samples;
		sum->value[BASE] += child->value[BASE];
		sum->value[NEW] += child->value[NEW];
	}
	for (size_t i = 0; i < G_N_ELEMENTS(small); i++) {
		if (flame_node_weight(&small[i]) > 0)
			write_frame(writer, &small[i], depth + 1);
	}
}

struct json_object *html_flame(const struct flame *flame, unsigned int limit)
{
	g_autoptr(GHashTable) name_indexes = g_hash_table_new(NULL, NULL);
	struct writer writer = {
		.threshold = flame_threshold(flame, limit),
		.names = json_object_new_array(),
		.frames = json_object_new_array(),
		.name_indexes = name_indexes,
	};

	write_tree(&writer, &flame->root, 0);
	return HTML_OBJECT(
		{ "names", writer.names }, { "frames", writer.frames },
		{ "smallName", html_text(SMALL_NAME) },
		{ "threshold", html_number(writer.threshold) },
		{ "omitted", html_number(g_hash_table_size(flame->nodes) - writer.kept) });
}
