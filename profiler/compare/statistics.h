/*
 * Tells changes from run-to-run noise, for many rows at once: a moderated t-test on log values,
 * corrected by Holm's method. It knows nothing of where the rows come from.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The chance that a comparison of equal builds reports any change at all. */
#define FAMILY_LEVEL 0.025
/* One minus the confidence of each row's own intervals. */
#define ROW_LEVEL 0.05
/* The spread between runs that is assumed when no set has two runs to measure it by. */
#define ASSUMED_SPREAD 0.1
/* runs_needed and detectable go no higher. */
#define RUNS_NEEDED_MAX 100
#define DETECTABLE_MAX 1000

enum verdict {
	VERDICT_REGRESSED,
	VERDICT_UNCONFIRMED, /* it seems to have changed, but a set has only one run */
	VERDICT_IMPROVED,
	VERDICT_UNCHANGED,
};

/* What one run saw of one row. */
struct observation {
	double amount; /* period, or nanoseconds waited */
	double count;  /* of the samples or waits that add up to @amount */
};

static inline void observation_add(struct observation *sum, struct observation seen)
{
	sum->amount += seen.amount;
	sum->count += seen.count;
}

struct design_set {
	unsigned int runs, boots;
	unsigned int *boot;  /* of each run, below @boots */
	double *divisor;     /* of each run, above 0: a row's value is its amount over this */
	const char *boot_id; /* interned, if all runs are known to share one boot */
};

/*
 * Two or more sets in order. What is tested is the line through them, from the first to the last:
 * for two sets, their difference.
 */
struct design {
	struct design_set *sets;
	unsigned int count;
	bool fractions;	   /* no value can be above 1 */
	double boot_noise; /* as a fraction; used if design_assumes_boot_noise() */
};

/* A mean over runs, and its confidence interval. */
struct estimate {
	double value, low, high;
};

/* One row in one set. */
struct measurement {
	struct observation *runs; /* the input, one for each run; all else is the result */
	struct estimate mean;
};

struct comparison {
	struct measurement *sets;
	struct estimate difference; /* last - first */
	struct estimate ratio;	    /* last / first; of more than two sets, along their line */
	double p_value;		    /* of this row alone, before Holm's correction */
	double detectable;	    /* the least ratio that these runs confirm 4 times in 5 */
	/*
	 * For an open change, one that is neither confirmed nor within noise: the runs a set that
	 * would confirm it, each in its own boot unless all shared one. Otherwise 0.
	 */
	unsigned int runs_needed;
	enum verdict verdict;
};

/** Whether repeated runs saw a change, and could not confirm it. */
static inline bool comparison_is_open(const struct comparison *comparison)
{
	return comparison->verdict == VERDICT_UNCHANGED && comparison->runs_needed;
}

static inline bool comparison_is_confirmed(const struct comparison *comparison)
{
	return comparison->verdict == VERDICT_REGRESSED || comparison->verdict == VERDICT_IMPROVED;
}

/** Whether all runs of all sets share one boot. */
bool design_has_one_boot(const struct design *design);
/** Whether a set has one run, so that no change can be confirmed. */
bool design_is_single(const struct design *design);
/** Whether the sets come from different boots, too few to measure the spread between boots. */
bool design_assumes_boot_noise(const struct design *design);

/* Rows of one design, which are alike enough to learn their spread from each other. */
struct test_group {
	struct design design;
	struct comparison *const *comparisons;
	size_t count;
	double weight; /* of each row, in sharing out the level */
	bool more_is_better;
};

/** Judges all rows as one family, in which the chance of any false verdict is @level. */
void compare_groups(const struct test_group *groups, size_t count, double level);

/** A family of one group, at FAMILY_LEVEL. */
void compare_rows(const struct design *design, struct comparison *const *comparisons, size_t count);

/** What varies independently in the set that has least of it: boots, or within one boot runs. */
unsigned int design_repeats(const struct design *design);

/**
 * The level for a look after @repeats of @planned. The levels of all looks add up to FAMILY_LEVEL.
 * The first counts too, since one boot of several runs can confirm a change.
 */
double sequential_level(unsigned int repeats, unsigned int planned);

const char *verdict_name(enum verdict verdict);

/** For sorting: -1, 0 or 1. */
static inline int compare_numbers(double a, double b)
{
	return (a > b) - (a < b);
}
