/* The names by which rows and stacks match across builds, and the tables that hold them. */
#pragma once

#include <glib.h>

/** @symbol without what differs between two builds of one function, interned. */
const char *stable_name(const char *symbol);

/**
 * The stable names of @symbols, and both names of every alias that leads from or to one of them.
 * NULL, which lets all through, gives NULL.
 */
GHashTable *stable_names_of(GHashTable *symbols, GHashTable *aliases);

/* Both are interned. It is the first member of whatever a table of rows holds. */
struct row_name {
	const char *symbol, *dso;
};

/** A set of structures that begin with a struct row_name, and can be found by one. */
GHashTable *row_table_create(GDestroyNotify destroy);

/** A table from interned names to the sums of their weights. */
GHashTable *weights_create(void);
void weights_add(GHashTable *weights, const char *name, double weight);
double weights_get(GHashTable *weights, const char *name);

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
