#include "profiler/model/count/flame.h"

struct flame_stack {
	struct flame_stack *next; /* in a node's list */
	struct flame_amount amount;
	bool in_lock;
	unsigned int depth;
	uint32_t names[]; /* the outermost first */
};

struct flame {
	GPtrArray *stacks;
	GPtrArray *names;    /* struct flame_name */
	GHashTable *indexes; /* each of @names -> its index, plus one */
};

static guint name_hash(const void *key)
{
	const struct flame_name *name = key;

	return g_direct_hash(name->symbol) + 31 * g_direct_hash(name->dso) + name->kind;
}

static gboolean name_equal(const void *first, const void *second)
{
	const struct flame_name *a = first, *b = second;

	return a->symbol == b->symbol && a->dso == b->dso && a->kind == b->kind;
}

struct flame *flame_create(void)
{
	struct flame *flame = g_new(struct flame, 1);

	flame->stacks = g_ptr_array_new_with_free_func(g_free);
	flame->names = g_ptr_array_new_with_free_func(g_free);
	flame->indexes = g_hash_table_new(name_hash, name_equal);
	return flame;
}

void flame_destroy(struct flame *flame)
{
	g_hash_table_unref(flame->indexes);
	g_ptr_array_unref(flame->names);
	g_ptr_array_unref(flame->stacks);
	g_free(flame);
}

static struct flame_stack *stack_create(struct flame *flame, unsigned int room,
					struct flame_amount amount)
{
	struct flame_stack *stack = g_malloc0(sizeof(*stack) + room * sizeof(*stack->names));

	stack->amount = amount;
	g_ptr_array_add(flame->stacks, stack);
	return stack;
}

static void stack_push(struct flame *flame, struct flame_stack *stack, struct flame_name name)
{
	unsigned int index = GPOINTER_TO_UINT(g_hash_table_lookup(flame->indexes, &name));

	if (!index) {
		struct flame_name *copy = g_memdup2(&name, sizeof(name));

		g_ptr_array_add(flame->names, copy);
		index = flame->names->len;
		g_hash_table_insert(flame->indexes, copy, GUINT_TO_POINTER(index));
	}
	stack->names[stack->depth++] = index - 1;
	stack->in_lock = name.kind == FLAME_LOCK;
}

void flame_add_entry(struct flame *flame, const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	unsigned int depth = trace->lock.cut_off ? trace->lock.length : trace->depth;
	struct flame_amount amount = { entry->samples, entry->period };
	struct flame_stack *stack = stack_create(flame, depth + 1, amount);

	if (trace->lock.cut_off)
		stack_push(flame, stack,
			   (struct flame_name){ g_intern_static_string(CUT_OFF_NAME),
						.kind = FLAME_CUT_OFF });
	while (depth--) {
		const struct frame *frame = trace->frames[depth];
		struct flame_name name = { frame->symbol, frame->dso_name, FLAME_LOCK };

		if (depth >= trace->lock.length)
			name.kind = frame->kernel ? FLAME_KERNEL : FLAME_USER;
		stack_push(flame, stack, name);
	}
}

void flame_add_path(struct flame *flame, const char *const *names, unsigned int depth,
		    unsigned int lock_frames, struct flame_amount amount)
{
	struct flame_stack *stack = stack_create(flame, depth, amount);

	while (depth--) {
		struct flame_name name = { names[depth], .kind = FLAME_LOCK };

		if (depth >= lock_frames)
			name.kind =
				strcmp(name.symbol, CUT_OFF_NAME) ? FLAME_KERNEL : FLAME_CUT_OFF;
		stack_push(flame, stack, name);
	}
}

void flame_amount_add(struct flame_amount *sum, const struct flame_amount *part)
{
	sum->samples += part->samples;
	sum->baseline += part->baseline;
	sum->value += part->value;
}

double flame_weight(const struct flame_amount *amount)
{
	return MAX(amount->baseline, amount->value);
}

static struct flame_node *node_create(struct flame_tree *tree, struct flame_node *parent)
{
	struct flame_node *node = g_new0(struct flame_node, 1);

	g_ptr_array_add(tree->nodes, node);
	if (parent) {
		node->parent = parent;
		node->depth = parent->depth + 1;
		node->sibling = parent->child;
		parent->child = node;
	}
	return node;
}

static void node_take(struct flame_node *node, struct flame_stack *stack)
{
	flame_amount_add(&node->amount, &stack->amount);
	if (stack->in_lock)
		flame_amount_add(&node->locks, &stack->amount);
	stack->next = node->stacks;
	node->stacks = stack;
}

/* Shares a node's stacks among its children. @latest has the last node that each name got. */
static void node_split(struct flame_tree *tree, struct flame_node *node, const struct flame *flame,
		       struct flame_node **latest)
{
	while (node->stacks) {
		struct flame_stack *stack = node->stacks;

		node->stacks = stack->next;
		if (stack->depth == node->depth)
			continue;

		uint32_t name = stack->names[node->depth];

		if (!latest[name] || latest[name]->parent != node) {
			latest[name] = node_create(tree, node);
			latest[name]->name = *(struct flame_name *)flame->names->pdata[name];
		}
		node_take(latest[name], stack);
	}
}

static int heaviest_first(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
	const struct flame_node *a = first, *b = second;
	double excess = flame_weight(&b->amount) - flame_weight(&a->amount);

	return (excess > 0) - (excess < 0);
}

struct flame_tree *flame_tree_create(struct flame *flame, unsigned int limit)
{
	g_autofree struct flame_node **latest = g_new0(struct flame_node *, flame->names->len + 1);
	g_autoptr(GSequence) unsplit = g_sequence_new(NULL);
	struct flame_tree *tree = g_new0(struct flame_tree, 1);

	tree->nodes = g_ptr_array_new_with_free_func(g_free);
	tree->root = node_create(tree, NULL);
	for (unsigned int i = 0; i < flame->stacks->len; i++)
		node_take(tree->root, flame->stacks->pdata[i]);

	g_sequence_append(unsplit, tree->root);
	for (unsigned int split = 0; !g_sequence_is_empty(unsplit); split++) {
		GSequenceIter *first = g_sequence_get_begin_iter(unsplit);
		struct flame_node *node = g_sequence_get(first);

		if (split > limit) {
			tree->threshold = flame_weight(&node->amount);
			break;
		}
		g_sequence_remove(first);
		node_split(tree, node, flame, latest);
		for (struct flame_node *child = node->child; child; child = child->sibling)
			g_sequence_insert_sorted(unsplit, child, heaviest_first, NULL);
	}
	return tree;
}

void flame_tree_destroy(struct flame_tree *tree)
{
	g_ptr_array_unref(tree->nodes);
	g_free(tree);
}
