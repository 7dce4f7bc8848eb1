/* Sets of runs in order, matched row by row and judged. A diff is a study of two sets. */
#pragma once

#include "profiler/compare/set.h"

#define TOTAL_NAME "[all lock time]"

/* What one set has of one row. */
struct cell {
	double share;	     /* a fraction; the mean over runs */
	double amount;	     /* mean of a run: 0 where the row is absent */
	GHashTable *callers; /* weights of the next frame out, as in keys.h */
};

struct study_row {
	struct row_name name;	/* all NULL in study.total */
	struct comparison test; /* from the first set to the last, as options.normalize says */
	struct cell cells[];	/* one for each set */
};

/* It owns all it points to, and its strings are interned. */
typedef struct study {
	struct compare_options options; /* with lock_parent set for waits too */
	struct run_set **sets;
	unsigned int count;
	const char *event; /* the first set's */
	bool waits;	   /* rows are time spent waiting for locks, not samples */
	struct design design;
	struct study_row *total; /* all lock time */
	GPtrArray *rows;	 /* struct study_row: regressions first, largest change first */
	GPtrArray *warnings;	 /* sentences: what makes the comparison unfair */
	GPtrArray *notes;	 /* sentences: what the verdicts assume */
	const char *unjudged;	 /* why no verdict can be relied on, or NULL */
} Study;

/** Takes the struct run_set, at least two, out of @sets. */
struct study *study_create(GPtrArray *sets, const struct compare_options *options, GError **error);
void study_destroy(struct study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_destroy)

/** What the function @symbol of the set at @index is called in the rows. */
static inline const char *study_name(const struct study *study, unsigned int index,
				     const char *symbol)
{
	return (index + 1 < study->count ? g_hash_table_lookup(study->options.aliases, symbol)
					 : NULL)
		       ?: symbol;
}

/** The value that is tested of one run of the set at @index. */
static inline double study_value(const struct study *study, const struct study_row *row,
				 unsigned int index, unsigned int run)
{
	return row->test.sets[index].runs[run].amount / study->design.sets[index].divisor[run];
}

/** Whether @row changed for certain, or has options.percent_limit of a set. */
bool study_shows(const struct study *study, const struct study_row *row);
