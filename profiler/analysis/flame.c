#include "profiler/analysis/flame.h"

static guint node_hash(const void *key)
{
	const struct flame_node *node = key;

	return ((uintptr_t)node->parent * 31 + (uintptr_t)node->symbol) * 0x9e3779b97f4a7c15 >> 32;
}

static gboolean node_equal(const void *first, const void *second)
{
	const struct flame_node *a = first, *b = second;

	return a->parent == b->parent && a->symbol == b->symbol && a->dso == b->dso &&
	       a->kind == b->kind;
}

struct flame *flame_create(void)
{
	struct flame *flame = g_new0(struct flame, 1);

	flame->nodes = g_hash_table_new_full(node_hash, node_equal, g_free, NULL);
	return flame;
}

void flame_destroy(struct flame *flame)
{
	g_hash_table_unref(flame->nodes);
	g_free(flame);
}

static struct flame_node *child_of(struct flame *flame, struct flame_node *parent,
				   const char *symbol, const char *dso, enum flame_kind kind)
{
	struct flame_node key = { symbol, dso, kind, parent, .sibling = parent->child };
	struct flame_node *node = g_hash_table_lookup(flame->nodes, &key);

	if (!node) {
		node = parent->child = g_memdup2(&key, sizeof(key));
		g_hash_table_add(flame->nodes, node);
	}
	return node;
}

void flame_add_entry(struct flame *flame, const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	struct flame_node *node = &flame->root;
	unsigned int depth = trace->depth;

	if (trace->lock.cut_off) {
		node = child_of(flame, node, g_intern_static_string(CUT_OFF_NAME), NULL,
				FLAME_CUT_OFF);
		depth = trace->lock.length;
	}
	while (depth--) {
		const struct frame *frame = trace->frames[depth];
		enum flame_kind kind = frame->kernel ? FLAME_KERNEL : FLAME_USER;

		node = child_of(flame, node, frame->symbol, frame->dso_name,
				depth < trace->lock.length ? FLAME_LOCK : kind);
	}
	for (; node; node = node->parent) {
		node->samples += entry->samples;
		node->value[NEW] += entry->period;
	}
}

void flame_add_stack(struct flame *flame, const struct diff_stack *stack)
{
	struct flame_node *node = &flame->root;

	for (unsigned int depth = stack->depth; depth--;) {
		const char *name = stack->names[depth];
		enum flame_kind kind = strcmp(name, CUT_OFF_NAME) ? FLAME_KERNEL : FLAME_CUT_OFF;

		node = child_of(flame, node, name, NULL,
				depth < stack->lock_frames ? FLAME_LOCK : kind);
	}
	for (; node; node = node->parent) {
		node->value[BASE] += stack->value[BASE];
		node->value[NEW] += stack->value[NEW];
	}
}

double flame_node_weight(const struct flame_node *node)
{
	return MAX(node->value[BASE], node->value[NEW]);
}

static int heaviest_first(const void *first, const void *second)
{
	const double *a = first, *b = second;

	return (*a < *b) - (*a > *b);
}

double flame_threshold(const struct flame *flame, unsigned int limit)
{
	if (g_hash_table_size(flame->nodes) <= limit)
		return 0;

	g_autofree double *weights = g_new(double, g_hash_table_size(flame->nodes));
	GHashTableIter iter;
	size_t count = 0;
	void *node;

	g_hash_table_iter_init(&iter, flame->nodes);
	while (g_hash_table_iter_next(&iter, &node, NULL))
		weights[count++] = flame_node_weight(node);
	qsort(weights, count, sizeof(*weights), heaviest_first);
	return weights[limit];
}
