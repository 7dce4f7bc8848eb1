#include "profiler/model/count/call_tree.h"

#include "profiler/model/word_map.h"

struct call_forest {
	struct word_map nodes; /* holds all, and lists those that have a sibling */
	GPtrArray *forks;      /* the nodes that have several children */
};

struct call_forest *call_forest_create(void)
{
	struct call_forest *forest = g_new(struct call_forest, 1);

	word_map_init(&forest->nodes);
	forest->forks = g_ptr_array_new();
	return forest;
}

void call_forest_destroy(struct call_forest *forest)
{
	word_map_deinit(&forest->nodes);
	g_ptr_array_unref(forest->forks);
	g_free(forest);
}

struct call_node *call_forest_root(struct call_forest *forest)
{
	return word_map_alloc(&forest->nodes, sizeof(struct call_node));
}

static bool same_node(const struct call_node *x, const struct call_node *y)
{
	return x->parent == y->parent && x->symbol == y->symbol && x->dso == y->dso &&
	       x->inlined == y->inlined;
}

/* The listed node that is like @node, or NULL and the key to list it under. */
static struct call_node *find_node(struct call_forest *forest, const struct call_node *node,
				   uint64_t *key)
{
	struct call_node *found;

	*key = hash_mix((uintptr_t)node->parent, (uintptr_t)node->symbol);
	while ((found = word_map_find(&forest->nodes, *key)) && !same_node(found, node))
		++*key;
	return found;
}

static void list_node(struct call_forest *forest, struct call_node *node)
{
	uint64_t key;

	find_node(forest, node, &key);
	word_map_insert(&forest->nodes, key, node);
}

static struct call_node *child_for(struct call_forest *forest, struct call_node *parent,
				   const struct frame *frame)
{
	struct call_node *first = parent->child, *node;
	struct call_node wanted = {
		.symbol = frame->symbol,
		.dso = frame->dso_name,
		.inlined = frame->inlined,
		.parent = parent,
		.sibling = first,
	};
	uint64_t key;

	/* Most nodes have one child, which needs no hashing. */
	if (first && !first->sibling) {
		if (same_node(first, &wanted))
			return first;
		list_node(forest, first);
		g_ptr_array_add(forest->forks, parent);
	} else if (first && (node = find_node(forest, &wanted, &key))) {
		return node;
	}

	node = call_forest_root(forest);
	*node = wanted;
	if (first)
		list_node(forest, node);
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

	for (unsigned int i = 0; i < forest->forks->len; i++) {
		struct call_node *node = forest->forks->pdata[i], **link = &node->child;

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
