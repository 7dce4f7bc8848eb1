/* The names by which rows and stacks match across builds, and the tables that hold them. */
#pragma once

#include "profiler/model/count/attribute.h"

/** @symbol without what differs between two builds of one function, interned. */
const char *stable_name(const char *symbol);

/**
 * The stable names of @symbols, and both names of every alias that leads from or to one of them.
 * NULL, which lets all through, gives NULL.
 */
GHashTable *stable_names_of(GHashTable *symbols, GHashTable *aliases);

/* The values of a row's attributes, all interned. Those that do not make the row are NULL. */
struct row_name {
	const char *symbol, *dso, *lockname;
	const char *others[SORT_MAX]; /* by their place in the sort order */
};

/** The one lasting copy of @name, so that equal names are equal pointers. Thread-safe. */
const struct row_name *row_name_intern(const struct row_name *name);
/** Where @name keeps the attribute at @index of @sort. */
const char **row_name_slot(struct row_name *name, const struct sort_order *sort,
			   unsigned int index);
const char *row_name_value(const struct row_name *name, const struct sort_order *sort,
			   unsigned int index);
int row_name_compare(const struct row_name *a, const struct row_name *b);

/** A table from interned names to the sums of their weights. */
GHashTable *weights_create(void);
void weights_add(GHashTable *weights, const char *name, double weight);
double weights_get(GHashTable *weights, const char *name);
double weights_total(GHashTable *weights);
/** The name that weighs most, or NULL if there is none. */
const char *weights_top(GHashTable *weights);
/** The part of their weight, from 0 to 1, that two tables give to the same names. */
double weights_overlap(GHashTable *a, GHashTable *b);

/* One call path, by the names that rows have. A cut-off one ends in CUT_OFF_NAME. */
struct stack {
	double amount;
	unsigned int lock_frames; /* how many of the first @names are its lock part */
	unsigned int depth;
	const char *names[]; /* leaf first */
};

/** A set that owns its struct stack. */
GHashTable *stacks_create(void);
/** Its amount is 0, and its names are for the caller to fill. */
struct stack *stack_create(unsigned int depth, unsigned int lock_frames);
/** Takes over @stack, and returns the one in @stacks that has its names. */
struct stack *stacks_intern(GHashTable *stacks, struct stack *stack);
/** Its stacks in order of their names, which does not depend on addresses. Free the list alone. */
GList *stacks_list(GHashTable *stacks);
