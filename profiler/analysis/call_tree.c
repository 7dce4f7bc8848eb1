#include "profiler/analysis/call_tree.h"

struct call_forest {
	GPtrArray *nodes;
	GHashTable *by_parent_and_name;
};

static guint node_hash(gconstpointer key)
{
	const struct call_node *node = key;

	return ((uintptr_t)node->parent * 31 + (uintptr_t)node->symbol) *
		       UINT64_C(0x9e3779b97f4a7c15) >>
	       32;
}

static gboolean node_equal(gconstpointer a, gconstpointer b)
{
	const struct call_node *x = a, *y = b;

	return x->parent == y->parent && x->symbol == y->symbol && x->dso == y->dso &&
	       x->inlined == y->inlined;
}

struct call_forest *call_forest_create(void)
{
	struct call_forest *forest = g_new(struct call_forest, 1);

	forest->nodes = g_ptr_array_new_with_free_func(g_free);
	forest->by_parent_and_name = g_hash_table_new(node_hash, node_equal);
	return forest;
}

void call_forest_destroy(struct call_forest *forest)
{
	g_hash_table_unref(forest->by_parent_and_name);
	g_ptr_array_unref(forest->nodes);
	g_free(forest);
}

struct call_node *call_forest_root(struct call_forest *forest)
{
	struct call_node *node = g_new0(struct call_node, 1);

	g_ptr_array_add(forest->nodes, node);
	return node;
}

static struct call_node *child_for(struct call_forest *forest, struct call_node *parent,
				   const struct frame *frame)
{
	struct call_node key = {
		.symbol = frame->symbol,
		.dso = frame->dso_name,
		.inlined = frame->inlined,
		.parent = parent,
		.sibling = parent->child,
	};

	/* Most nodes have one child, which needs no hashing. */
	if (parent->child && node_equal(parent->child, &key))
		return parent->child;

	struct call_node *node = g_hash_table_lookup(forest->by_parent_and_name, &key);

	if (node)
		return node;
	if (parent->child)
		g_hash_table_add(forest->by_parent_and_name, parent->child);
	node = call_forest_root(forest);
	*node = key;
	return parent->child = node;
}

struct call_node *call_forest_add(struct call_forest *forest, struct call_node *root,
				  const struct frame *const *frames, unsigned int count,
				  bool reverse, uint64_t samples, uint64_t period)
{
	struct call_node *node = root;

	for (unsigned int i = 0;; i++) {
		node->samples += samples;
		node->period += period;
		if (i == count)
			return node;
		node = child_for(forest, node, frames[reverse ? count - 1 - i : i]);
	}
}

static gint compare_nodes(gconstpointer a, gconstpointer b)
{
	const struct call_node *x = *(struct call_node *const *)a,
			       *y = *(struct call_node *const *)b;

	if (x->period != y->period)
		return x->period > y->period ? -1 : 1;
	return strcmp(x->symbol, y->symbol) ?: strcmp(x->dso, y->dso);
}

void call_forest_sort(struct call_forest *forest)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	for (unsigned int i = 0; i < forest->nodes->len; i++) {
		struct call_node *node = forest->nodes->pdata[i], **link = &node->child;

		if (!node->child || !node->child->sibling)
			continue;
		/* child_for() counts on every child but the first being in the table. */
		g_hash_table_add(forest->by_parent_and_name, node->child);

		g_ptr_array_set_size(children, 0);
		for (struct call_node *child = node->child; child; child = child->sibling)
			g_ptr_array_add(children, child);
		g_ptr_array_sort(children, compare_nodes);
		for (unsigned int j = 0; j < children->len; j++) {
			*link = children->pdata[j];
			link = &(*link)->sibling;
		}
		*link = NULL;
	}
}
