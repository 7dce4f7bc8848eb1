#include "profiler/compare/keys.h"

#include <math.h>

#include "symbols/hash.h"
#include "symbols/name.h"

const char *stable_name(const char *symbol)
{
	g_autofree char *stem = g_strndup(symbol, name_stem_length(symbol));

	return g_intern_string(stem);
}

GHashTable *stable_names_of(GHashTable *symbols, GHashTable *aliases)
{
	GHashTableIter iter;
	gpointer name, alias;

	if (!symbols)
		return NULL;

	GHashTable *names = g_hash_table_new(NULL, NULL);

	g_hash_table_iter_init(&iter, symbols);
	while (g_hash_table_iter_next(&iter, &name, NULL)) {
		char *stable = (char *)stable_name(name);

		g_hash_table_add(names, stable);
		if (aliases)
			g_hash_table_add(names, g_hash_table_lookup(aliases, stable) ?: stable);
	}
	if (!aliases)
		return names;
	g_hash_table_iter_init(&iter, aliases);
	while (g_hash_table_iter_next(&iter, &name, &alias)) {
		if (g_hash_table_contains(names, alias))
			g_hash_table_add(names, name);
	}
	return names;
}

static guint hash_names(const char *const *names, unsigned int count)
{
	uint64_t hash = 0;

	for (unsigned int i = 0; i < count; i++)
		hash = hash_mix(hash, (uintptr_t)names[i]);
	return hash >> 32;
}

static guint row_name_hash(gconstpointer key)
{
	const struct row_name *name = key;

	return hash_names((const char *[]){ name->symbol, name->dso, name->lockname }, 3) +
	       hash_names(name->others, SORT_MAX);
}

static gboolean row_name_equal(gconstpointer left, gconstpointer right)
{
	return !memcmp(left, right, sizeof(struct row_name));
}

const struct row_name *row_name_intern(const struct row_name *name)
{
	static GMutex lock;
	static GHashTable *names;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	names = names ?: g_hash_table_new(row_name_hash, row_name_equal);

	struct row_name *known = g_hash_table_lookup(names, name);

	if (!known) {
		known = g_memdup2(name, sizeof(*name));
		g_hash_table_add(names, known);
	}
	return known;
}

const char **row_name_slot(struct row_name *name, const struct sort_order *sort, unsigned int index)
{
	const char *key = sort->keys[index]->name;

	if (!strcmp(key, "symbol"))
		return &name->symbol;
	if (!strcmp(key, "dso"))
		return &name->dso;
	return !strcmp(key, "lockname") ? &name->lockname : &name->others[index];
}

const char *row_name_value(const struct row_name *name, const struct sort_order *sort,
			   unsigned int index)
{
	return *row_name_slot((struct row_name *)name, sort, index);
}

int row_name_compare(const struct row_name *a, const struct row_name *b)
{
	int order = g_strcmp0(a->lockname, b->lockname) ?: g_strcmp0(a->symbol, b->symbol) ?: g_strcmp0(a->dso, b->dso);

	for (unsigned int i = 0; !order && i < SORT_MAX; i++)
		order = g_strcmp0(a->others[i], b->others[i]);
	return order;
}

GHashTable *weights_create(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void weights_add(GHashTable *weights, const char *name, double weight)
{
	double *sum = g_hash_table_lookup(weights, name);

	if (!sum) {
		sum = g_new0(double, 1);
		g_hash_table_insert(weights, (char *)name, sum);
	}
	*sum += weight;
}

double weights_get(GHashTable *weights, const char *name)
{
	const double *sum = g_hash_table_lookup(weights, name);

	return sum ? *sum : 0;
}

double weights_total(GHashTable *weights)
{
	GHashTableIter iter;
	gpointer weight;
	double total = 0;

	g_hash_table_iter_init(&iter, weights);
	while (g_hash_table_iter_next(&iter, NULL, &weight))
		total += *(double *)weight;
	return total;
}

const char *weights_top(GHashTable *weights)
{
	const char *top = NULL;
	GHashTableIter iter;
	gpointer name, weight;
	double most = 0;

	g_hash_table_iter_init(&iter, weights);
	while (g_hash_table_iter_next(&iter, &name, &weight)) {
		if (*(double *)weight > most ||
		    (*(double *)weight == most && g_strcmp0(name, top) < 0)) {
			top = name;
			most = *(double *)weight;
		}
	}
	return top;
}

double weights_overlap(GHashTable *a, GHashTable *b)
{
	double a_total = weights_total(a), b_total = weights_total(b), common = 0;
	GHashTableIter iter;
	gpointer name, weight;

	g_hash_table_iter_init(&iter, a);
	while (g_hash_table_iter_next(&iter, &name, &weight))
		common += fmin(*(double *)weight * b_total, weights_get(b, name) * a_total);
	return common ? common / a_total / b_total : 0;
}

static guint stack_hash(gconstpointer key)
{
	const struct stack *stack = key;

	return hash_names(stack->names, stack->depth);
}

static gboolean stack_equal(gconstpointer left, gconstpointer right)
{
	const struct stack *a = left, *b = right;

	return a->depth == b->depth && a->lock_frames == b->lock_frames &&
	       !memcmp(a->names, b->names, a->depth * sizeof(*a->names));
}

GHashTable *stacks_create(void)
{
	return g_hash_table_new_full(stack_hash, stack_equal, g_free, NULL);
}

struct stack *stack_create(unsigned int depth, unsigned int lock_frames)
{
	struct stack *stack = g_malloc0(sizeof(*stack) + depth * sizeof(*stack->names));

	stack->depth = depth;
	stack->lock_frames = lock_frames;
	return stack;
}

struct stack *stacks_intern(GHashTable *stacks, struct stack *stack)
{
	struct stack *known = g_hash_table_lookup(stacks, stack);

	if (known) {
		g_free(stack);
		return known;
	}
	g_hash_table_add(stacks, stack);
	return stack;
}

static gint by_names(gconstpointer left, gconstpointer right)
{
	const struct stack *a = left, *b = right;

	for (unsigned int i = 0; i < MIN(a->depth, b->depth); i++) {
		if (a->names[i] != b->names[i])
			return strcmp(a->names[i], b->names[i]);
	}
	return (int)(a->depth - b->depth) ?: (int)(a->lock_frames - b->lock_frames);
}

GList *stacks_list(GHashTable *stacks)
{
	return stacks ? g_list_sort(g_hash_table_get_keys(stacks), by_names) : NULL;
}
