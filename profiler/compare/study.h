/* Sets of runs in order, matched row by row and judged. A diff is a study of two sets. */
#pragma once

#include "profiler/compare/set.h"

#define TOTAL_NAME "[all lock time]"

struct study_row;

/* What one set has of one row. */
struct cell {
	double share;  /* a fraction; the mean over runs */
	double amount; /* mean of a run: 0 where the row is absent */
	/* Weights, as in keys.h, by samples: its functions, their callers, and its named locks. */
	GHashTable *symbols, *callers, *locks;
	/* Where its time came from, or went, in the step to this set; or NULL. */
	const struct study_row *moved_from, *moved_to;
};

enum culprit {
	CULPRIT_UNKNOWN,
	CULPRIT_HOLDER,
	CULPRIT_WAITERS,
};

/* Why a lock regressed. */
struct cause {
	const char *lockname; /* NULL unless the runs have holders of the row's lock */
	enum culprit culprit;
	const char *symbol;	/* the holder or waiter that grew most */
	const char *new_waiter; /* where the holder grew, but most waiting is new too; or NULL */
	double held_ratio, held_detectable; /* of the time in which it is held */
};

struct study_row {
	const struct row_name *name; /* NULL for a total */
	const char *label;	     /* for people */
	const struct design *design;
	struct comparison test;	  /* from the first set to the last */
	struct comparison *steps; /* from each set to the next; of two sets, that is @test */
	struct cause cause;	  /* in a diff */
	bool minor;		  /* its change is open, and many that are open are larger */
	struct cell cells[];	  /* one for each set */
};

/* The lock time under one view. */
struct row_group {
	const char *class_name; /* "sleep"; NULL for the classes that were selected */
	struct study_row *total;
	GPtrArray *rows; /* struct study_row: regressions first, largest change first */
};

/* It owns all it points to, and its strings are interned. */
typedef struct study {
	struct compare_options options; /* with its defaults settled */
	struct run_set **sets;
	unsigned int count;
	const char *label; /* that made the sets, or NULL */
	const char *event; /* the first set's */
	bool waits;	   /* rows are time spent waiting for locks, not samples */
	struct design designs[NORMALIZATIONS];
	const struct design *design; /* of the rows */
	double level;		     /* the chance of any false verdict */
	GHashTable *lock_renames;    /* as lock_renames_find(); cell.locks has the later names */

	struct study_row *total; /* all lock time */
	GPtrArray *rows;	 /* as row_group.rows */
	/* Classes that were not selected. Their rows are judged only if their total changed. */
	struct row_group classes[VIEWS_MAX];
	unsigned int class_count;
	struct study_row *throughput; /* NULL unless every run has one */
	struct study_row *cpu_time;   /* for each operation if that is known; NULL for waits */
	GPtrArray *all_rows;	      /* owns those above */

	GPtrArray *warnings;  /* sentences: what makes the comparison unfair */
	GPtrArray *notes;     /* sentences: what the verdicts assume */
	const char *unjudged; /* why no verdict can be relied on, or NULL */
	bool needs_runs;      /* and more runs would mend that */
} Study;

/**
 * Takes the struct run_set, at least two, out of @sets. Their runs were read under @views, of which
 * all but the first are single classes. @label may be NULL.
 */
struct study *study_create(GPtrArray *sets, const char *label, const struct views *views,
			   const struct compare_options *options, GError **error);
void study_destroy(struct study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_destroy)

/** What the function or lock @symbol of the set at @index is called in the rows. */
static inline const char *study_name(const struct study *study, unsigned int index,
				     const char *symbol)
{
	GHashTable *aliases = index + 1 < study->count ? study->options.aliases : NULL;

	return (aliases ? g_hash_table_lookup(aliases, symbol) : NULL) ?: symbol;
}

static inline enum normalize row_normalize(const struct study *study, const struct study_row *row)
{
	return row->design - study->designs;
}

/** The value that is tested of one run of the set at @index. */
static inline double row_value(const struct study_row *row, unsigned int index, unsigned int run)
{
	return row->test.sets[index].runs[run].amount / row->design->sets[index].divisor[run];
}

static inline double row_mean(const struct study_row *row, unsigned int index)
{
	return row->test.sets[index].mean.value;
}

static inline bool cell_moved(const struct cell *cell)
{
	return cell->moved_from || cell->moved_to;
}

/** Whether a step of @row, or the line through all sets, is a confirmed change. */
bool row_changed(const struct study_row *row);

/** Whether @row changed for certain, or has options.percent_limit of a set. */
bool study_shows(const struct study *study, const struct study_row *row);
