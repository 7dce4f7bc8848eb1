/*
 * Whole stacks from the outermost function in, with each lock part kept apart from its parent.
 * A million stacks can have tens of millions of frames, so only the heaviest are made into a tree.
 */
#pragma once

#include "profiler/model/count/profile.h"

enum flame_kind {
	FLAME_USER,
	FLAME_KERNEL,
	FLAME_CUT_OFF,
	/* In a lock part. A helper has one node for that, and another for its ordinary calls. */
	FLAME_LOCK,
};

/* The strings are interned. The root has none, and a path has no @dso. */
struct flame_name {
	const char *symbol, *dso;
	enum flame_kind kind;
};

struct flame_amount {
	uint64_t samples;
	double value;	 /* of a profile, the period */
	double baseline; /* what @value is set against, or 0 */
};

struct flame_node {
	struct flame_name name;
	struct flame_amount amount;
	struct flame_amount locks; /* the part of @amount whose stacks end in a lock part */
	struct flame_node *parent, *child, *sibling;
	unsigned int depth;
	struct flame_stack *stacks; /* private: those that are not yet shared among its children */
};

typedef struct flame_tree {
	struct flame_node *root;
	/* Nodes that weigh more have their children. 0 if the tree is whole. */
	double threshold;
	GPtrArray *nodes;
} FlameTree;

/* It outlives what it was made from. */
typedef struct flame Flame;

struct flame *flame_create(void);
void flame_destroy(struct flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_destroy)

void flame_add_entry(struct flame *flame, const struct profile_entry *entry);
/** Adds a path of interned @names, leaf first. The first @lock_frames are its lock part. */
void flame_add_path(struct flame *flame, const char *const *names, unsigned int depth,
		    unsigned int lock_frames, struct flame_amount amount);

/** A tree in which at most @limit nodes, the root apart, weigh more than the threshold. */
struct flame_tree *flame_tree_create(struct flame *flame, unsigned int limit);
void flame_tree_destroy(struct flame_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlameTree, flame_tree_destroy)

void flame_amount_add(struct flame_amount *sum, const struct flame_amount *part);
/** The larger of value and baseline. No node weighs more than its parent. */
double flame_weight(const struct flame_amount *amount);
