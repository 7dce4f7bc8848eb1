/* Two sets of runs, matched row by row and judged. */
#pragma once

#include <stdint.h>

#include "profiler/compare/statistics.h"
#include "symbols/error.h"

#define DIFF_TOTAL_NAME "[all lock time]"

/* What a row's amount is divided by before it is tested. */
enum normalize {
	NORMALIZE_SHARE, /* the run's total */
	NORMALIZE_TIME,	 /* nothing */
	NORMALIZE_WORK,	 /* the run's operation count */
};

/* "share", "time", "work", NULL. */
extern const char *const normalize_names[];

struct diff_options {
	enum normalize normalize;
	const char *event;    /* NULL for the first that all runs have */
	double boot_noise;    /* as a fraction */
	GHashTable *aliases;  /* base name -> new name, both interned */
	double percent_limit; /* see diff_shows() */
	bool lock_parent;
	bool stacks; /* fill diff.stacks */
};

/* What the header sets side by side. */
enum diff_fact {
	FACT_RELEASE,
	FACT_BUILD,
	FACT_COMPILER,
	FACT_PREEMPTION,
	FACT_MACHINE,
	FACT_CPUS,
	FACT_EVENT,
	FACT_RATE,
	FACT_DEPTH,
	FACTS,
};

/* "kernel", "build", "compiler", ...: each is a title and a JSON field. */
extern const char *const diff_fact_names[FACTS];

/* "base", "new". */
extern const char *const side_names[SIDES];

struct diff_side {
	const char *name; /* as the user gave it */
	GPtrArray *paths; /* of the runs, in the order of every per-run array */
	unsigned int runs, boots;
	bool boots_known;	  /* false for perf's recordings, which count as one boot */
	const char *facts[FACTS]; /* NULL if unknown; "a, b" where the runs differ */
	bool in_ns;		  /* amounts are nanoseconds, not cycles or other events */
	double samples;		  /* mean of a run, as are the next three; or waits */
	double total;		  /* the amount that shares are of */
	double duration_ns;
	double work;	   /* 0 unless every run has an operation count */
	double throughput; /* operations a second, or 0 */
	double cut_off;	   /* share of lock samples */
	double lost;	   /* share of all samples */
};

struct diff_row {
	const char *symbol, *dso;   /* NULL in diff.total */
	double share[SIDES];	    /* fractions; means over runs */
	double amount[SIDES];	    /* mean of a run: 0 on one side for a new or gone row */
	double *values[SIDES];	    /* each run's tested value, as diff.options.normalize says */
	GHashTable *callers[SIDES]; /* weights of the next frame out, as in diff_keys.h */
	struct comparison test;	    /* verdict, means and intervals, in the unit of @values */
};

/* Time that left one function and appeared in another. */
struct diff_rename {
	const struct diff_row *from, *to;
	bool likely; /* the outer frames agree; otherwise the chains are too short to tell */
};

/* One call path, by the names that rows have. A cut-off one ends in CUT_OFF_NAME. */
struct diff_stack {
	double value[SIDES];	  /* mean over runs, in the unit of diff_row.values */
	unsigned int lock_frames; /* how many of the first @names are its lock part */
	unsigned int depth;
	const char *names[]; /* leaf first */
};

/* It owns all it points to, and its strings are interned. */
typedef struct diff {
	struct diff_options options;
	const char *event; /* the base side's */
	bool waits;	   /* rows are time spent waiting for locks, not samples */
	struct diff_side sides[SIDES];
	struct design design;
	struct diff_row *total; /* all lock time */
	GPtrArray *rows;	/* struct diff_row: regressions first, largest change first */
	GArray *renames;	/* struct diff_rename */
	GPtrArray *stacks;	/* struct diff_stack; empty unless options.stacks */
	GPtrArray *warnings;	/* sentences: what makes the comparison unfair */
	GPtrArray *notes;	/* sentences: what the verdicts assume */
	const char *unjudged;	/* why no verdict can be relied on, or NULL */
} Diff;

/** Compares two non-empty arrays of struct diff_run. Nothing of them is kept. */
struct diff *diff_create(const char *const names[SIDES], GPtrArray *const runs[SIDES],
			 const struct diff_options *options, GError **error);
void diff_destroy(struct diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

/** Whether rows are the callers of locks, rather than sampled functions. */
static inline bool diff_is_by_caller(const struct diff *diff)
{
	return diff->options.lock_parent || diff->waits;
}

/** Whether a row, or the total, regressed by at least @points percent of a base run. */
bool diff_has_regression(const struct diff *diff, double points);

/** Whether @row changed for certain, or has options.percent_limit of a side. */
bool diff_shows(const struct diff *diff, const struct diff_row *row);
