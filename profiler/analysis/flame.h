/* Whole stacks from the outermost function in, with each lock part kept apart from its parent. */
#pragma once

#include "profiler/analysis/diff.h"
#include "profiler/model/profile.h"

enum flame_kind {
	FLAME_USER,
	FLAME_KERNEL,
	FLAME_CUT_OFF,
	/* In a lock part. A helper has one node for that, and another for its ordinary calls. */
	FLAME_LOCK,
};

/* The strings are interned. The root has none, and a diff has no @dso. */
struct flame_node {
	const char *symbol, *dso;
	enum flame_kind kind;
	struct flame_node *parent, *child, *sibling;
	uint64_t samples;
	double value[SIDES]; /* a diff's; of one profile, the period is value[NEW] */
};

/* It outlives what it was made from. */
typedef struct flame {
	struct flame_node root;
	GHashTable *nodes; /* a set of all the others */
} Flame;

struct flame *flame_create(void);
void flame_destroy(struct flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_destroy)

void flame_add_entry(struct flame *flame, const struct profile_entry *entry);
void flame_add_stack(struct flame *flame, const struct diff_stack *stack);

/** The larger of its values, which is never more than its parent's. */
double flame_node_weight(const struct flame_node *node);

/** The least weight that at most @limit nodes exceed, the root apart. */
double flame_threshold(const struct flame *flame, unsigned int limit);
