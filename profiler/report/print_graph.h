/* A row's call tree as text. */
#pragma once

#include "profiler/model/count/call_tree.h"

enum graph_layout {
	LAYOUT_TREE,
	LAYOUT_FLAT,   /* each whole path, a function a line */
	LAYOUT_FOLDED, /* each whole path on one line */
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct graph_style {
	enum graph_layout layout;
	enum graph_value value;
	double limit;	  /* smaller branches and paths are left out; in percent */
	GPtrArray *nodes; /* if set, gets the struct call_node that each line ends with */
};

/** Appends safe lines. Shares, and the limit, are of @whole_period. */
void graph_append(GString *out, const struct call_node *root, uint64_t whole_period,
		  const struct graph_style *style, unsigned int indent);
