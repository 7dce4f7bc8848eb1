/* Call paths merged by function name. */
#pragma once

#include "profiler/model/frame.h"

/* The strings are interned. The root has none. */
struct call_node {
	const char *symbol, *dso;
	bool inlined;
	uint64_t samples, period; /* of the paths that reach this node, or pass through it */
	struct call_node *parent, *child, *sibling;
};

/* Owns the nodes of any number of trees. */
typedef struct call_forest CallForest;

struct call_forest *call_forest_create(void);
void call_forest_destroy(struct call_forest *forest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallForest, call_forest_destroy)

struct call_node *call_forest_root(struct call_forest *forest);

/** Counts the path through @frames, walked backwards if @reverse, and returns its last node. */
struct call_node *call_forest_add(struct call_forest *forest, struct call_node *root,
				  const struct frame *const *frames, unsigned int count,
				  bool reverse, uint64_t samples, uint64_t period);

/** Puts every node's children in order, largest first. */
void call_forest_sort(struct call_forest *forest);
