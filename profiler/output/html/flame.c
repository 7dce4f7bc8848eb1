#include "profiler/output/html/page.h"

#define SMALL_NAME "[too small to keep]"

struct writer {
	double threshold;
	struct json_object *names, *frames;
	GHashTable *name_indexes; /* interned name -> its index in @names, plus one */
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

static void write_frame(struct writer *writer, const struct flame_node *node)
{
	double symbol = name_index(writer, node->name.symbol);
	double dso = name_index(writer, node->name.dso);
	const struct flame_amount *all = &node->amount, *locks = &node->locks;

	json_object_array_add(writer->frames,
			      HTML_NUMBERS(node->depth, symbol, dso, node->name.kind, all->samples,
					   all->baseline, all->value, locks->samples,
					   locks->baseline, locks->value));
}

/* Small children are summed, so that they do not pass for their parent's own time. */
static void write_tree(struct writer *writer, const struct flame_node *node)
{
	struct flame_node small[] = {
		{ { SMALL_NAME }, .depth = node->depth + 1 },
		{ { SMALL_NAME, .kind = FLAME_LOCK }, .depth = node->depth + 1 },
	};

	write_frame(writer, node);
	for (const struct flame_node *child = node->child; child; child = child->sibling) {
		struct flame_node *sum = &small[child->name.kind == FLAME_LOCK];

		if (flame_weight(&child->amount) > writer->threshold) {
			write_tree(writer, child);
			continue;
		}
		flame_amount_add(&sum->amount, &child->amount);
		flame_amount_add(&sum->locks, &child->locks);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(small); i++) {
		if (flame_weight(&small[i].amount) > 0)
			write_frame(writer, &small[i]);
	}
}

struct json_object *html_flame(struct flame *flame, unsigned int limit)
{
	g_autoptr(FlameTree) tree = flame_tree_create(flame, limit);
	g_autoptr(GHashTable) name_indexes = g_hash_table_new(NULL, NULL);
	struct writer writer = {
		.threshold = tree->threshold,
		.names = json_object_new_array(),
		.frames = json_object_new_array(),
		.name_indexes = name_indexes,
	};

	write_tree(&writer, tree->root);
	return HTML_OBJECT({ "names", writer.names }, { "frames", writer.frames },
			   { "smallName", html_text(SMALL_NAME) },
			   { "threshold", html_number(tree->threshold) });
}
