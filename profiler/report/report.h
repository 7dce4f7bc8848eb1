/* Profiles summed into rows by name, so that runs of different kernels can share a report. */
#pragma once

#include "profiler/model/count/attribute.h"
#include "profiler/model/count/call_tree.h"

enum report_graph {
	GRAPH_NONE,
	GRAPH_CALLERS, /* from the row's function out to those that called it */
	GRAPH_CALLEES, /* from the outermost function in to the row's */
};

struct report_options {
	struct sort_order sort;
	struct lock_options locks;
	enum report_graph graph;
	const char *source_dir;	  /* where to look first for a srcline's text; borrowed, or NULL */
	uint64_t time_quantum_ns; /* of --sort time; 0 for the default */
	bool absolute;		  /* shares are of all samples; it takes filter.weighs_all */
	bool children;
	bool only_locks;	/* rank by lock time alone */
	unsigned int lock_keys; /* those of LOCK_KEYS that the advice is to cover besides @sort's */
};

struct count {
	uint64_t samples, period;
};

/* The lock time within a row or an event. */
struct lock_time {
	struct count total;
	uint64_t kind_period[LOCK_KINDS];
	uint64_t irqs_off_period; /* the part of release time that the event held back */
};

struct lock_leaf {
	const char *symbol;
	struct count count;
};

struct report_row {
	struct count self;     /* includes the lock time */
	struct count children; /* with the functions it called, under --children */
	struct lock_time locks;
	GArray *leaves;	    /* struct lock_leaf, largest first; NULL without lock time */
	GArray *locknames;  /* the same by the lock's name; NULL too if the recording has none */
	GArray *tail_calls; /* the same by what the row called, if that jumped to the lock code */
	struct count doubtful;	/* lock time whose chain seems to have skipped the real caller */
	struct call_node *tree; /* NULL without a graph */
	const char *source;	/* the text of its srcline, if the file is at hand */
	const char *srcpath;	/* its file, from the root of the source tree; or NULL */
	uint64_t last_entry;	/* that counted towards @children */
	const struct report_event *event;
	unsigned int key_count;
	union attribute_value values[]; /* one for each key of the sort order */
};

#define MISSED_CLASSES 5

struct report_event {
	const char *name;
	bool timer; /* cpu-clock or task-clock: periods are nanoseconds */
	bool sees_irqs_off;
	uint64_t whole_period; /* what shares are of: that of @total, unless they are absolute */
	struct count total, idle, unresolved, cut_off, doubtful;
	struct count skidded;  /* the part of @doubtful that a precise event is to blame for */
	struct count hidden;   /* samples below lock code, but behind unlisted frames */
	GArray *hiders;	       /* struct lock_leaf: those frames, or NULL */
	struct count in_locks; /* lock time, even when it is not charged to parents */
	struct count missed[MISSED_CLASSES]; /* by the bit number of a class that is not selected */
	bool sees_kernel;
	uint64_t fields;	    /* PERF_SAMPLE_* */
	unsigned int literal_depth; /* the kernel's limit on chains that were not trimmed, or 0 */
	struct lock_time locks;
	GPtrArray *rows; /* struct report_row, largest first */
};

/* It owns all it points to, and its strings are interned: it outlives the recordings. */
typedef struct report {
	struct report_options options;
	bool lock_parent; /* options.locks.parent */
	unsigned int lock_classes;
	uint64_t samples, lost, throttles;
	uint64_t unknown_records, unknown_features;
	uint64_t unwind_ends[UNWIND_ENDS];
	unsigned int recordings;
	bool complete;
	bool lock_sums;	    /* an input holds waits that were summed in the kernel */
	GPtrArray *events;  /* struct report_event */
	GPtrArray *origins; /* of the kernel's symbols, each once */
	GPtrArray *advice;  /* sentences about what the rows cannot show */
	struct report_index *index;
} Report;

void count_add(struct count *count, const struct profile_entry *entry);
/** For an entry that has a lock part. */
void lock_time_add(struct lock_time *time, const struct report_event *event,
		   const struct profile_entry *entry);
/** Orders the larger one first. */
int compare_counts(const struct count *x, const struct count *y);

/** What a profile must keep for a report with these options. */
struct profile_options report_needs(const struct report_options *options);

struct report *report_create(const struct report_options *options);
void report_destroy(struct report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_destroy)

/** Adds the profile's counts, and its recording's totals and origin. */
void report_add(struct report *report, const struct profile *profile);

typedef void report_entry_fn(const struct report_event *event, const struct profile_entry *entry,
			     void *data);
/** The same, and shows each entry to @also, since naming them is most of the work. */
void report_add_sharing(struct report *report, const struct profile *profile, report_entry_fn *also,
			void *data);
/** Sorts the rows and writes the advice. Nothing may be added afterwards. */
void report_finish(struct report *report);

/** The count by which a row is ranked. */
const struct count *report_rank(const struct report_options *options, const struct report_row *row);

/** Whether a row is one function, as with the default sort order. */
bool report_is_by_function(const struct report *report);
