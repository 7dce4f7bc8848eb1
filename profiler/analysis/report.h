/* Profiles summed into rows by name, so that runs of different kernels can share a report. */
#pragma once

#include "profiler/analysis/call_tree.h"
#include "profiler/analysis/sort_key.h"

enum report_graph {
	GRAPH_NONE,
	GRAPH_CALLERS, /* from the row's function out to those that called it */
	GRAPH_CALLEES, /* from the outermost function in to the row's */
};

struct report_options {
	struct sort_order sort;
	enum report_graph graph;
	bool children;
	bool only_locks; /* rank by lock time alone */
};

struct count {
	uint64_t samples, period;
};

/* The lock time within a row or an event. */
struct lock_time {
	struct count total;
	uint64_t kind_period[LOCK_KINDS];
	uint64_t irqs_off_period; /* the part of release time that a timer held back */
};

struct lock_leaf {
	const char *symbol;
	struct count count;
};

struct report_row {
	union sort_value values[SORT_MAX]; /* one for each key of the sort order */
	struct count self;		   /* includes the lock time */
	struct count children;		   /* with the functions it called, under --children */
	struct lock_time locks;
	GArray *leaves;		/* struct lock_leaf, largest first; NULL without lock time */
	struct count doubtful;	/* lock time whose chain seems to have skipped the real caller */
	struct call_node *tree; /* NULL without a graph */
};

struct report_event {
	const char *name;
	bool timer; /* cpu-clock or task-clock: periods are nanoseconds, and blind spots apply */
	struct count total, idle, unresolved, cut_off;
	struct lock_time locks;
	GPtrArray *rows; /* struct report_row, largest first */
};

/* It owns all it points to, and its strings are interned: it outlives the recordings. */
typedef struct report {
	struct report_options options;
	bool lock_parent;
	unsigned int lock_classes;
	uint64_t samples, lost, throttles;
	bool complete;
	GPtrArray *events;  /* struct report_event */
	GPtrArray *origins; /* of the kernel's symbols, each once */
	GPtrArray *advice;  /* sentences about what the rows cannot show */
	struct report_index *index;
} Report;

/** What a profile must keep for a report with these options. */
struct profile_options report_needs(const struct report_options *options, bool lock_parent);

struct report *report_create(const struct report_options *options);
void report_destroy(struct report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_destroy)

void report_add(struct report *report, const struct profile *profile);
/** Sorts the rows and writes the advice. Nothing may be added afterwards. */
void report_finish(struct report *report);
