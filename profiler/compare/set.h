/* A set of runs: repeats of one experiment, grouped by boot. */
#pragma once

#include "profiler/compare/run.h"

/* Its strings are interned. */
struct run_set {
	const char *name;  /* as the user gave it */
	const char *role;  /* what messages call it: "base", or its name */
	const char *title; /* likewise: "base side", "set 4" */
	double number;	   /* its label's value, if all sets have numbers; else NAN */
	bool is_side;	   /* of a diff */
	GPtrArray *runs;   /* struct run, at least one, in the order of every per-run array */

	/* From set_choose(): what is compared of each run. */
	const struct series **series;

	/* From set_lay_out(). */
	struct design_set design; /* without divisors */
	double *divisors[NORMALIZATIONS];
	bool boots_known;	  /* false for perf's recordings, which count as one boot */
	const char *facts[FACTS]; /* NULL if unknown; "a, b" where the runs differ */
	unsigned int mixed_facts; /* a bit for each fact in which they do */
	bool in_ns;		  /* amounts are nanoseconds, not cycles or other events */
	double samples;		  /* mean of a run, as are the next three; or waits */
	double total;		  /* the amount that shares are of */
	double duration_ns;
	double work;	   /* 0 unless every run has an operation count */
	double throughput; /* operations a second; likewise */
	double throttles;  /* in all runs */
	double cut_off;	   /* share of lock samples */
	double lost;	   /* share of all samples */
};

/** It owns the runs that are added to it. @role is NULL unless it is a side of a diff. */
struct run_set *set_create(const char *name, const char *role);
void set_destroy(struct run_set *set);

static inline const struct run *set_run(const struct run_set *set, unsigned int index)
{
	return set->runs->pdata[index];
}

/** Picks each run's series of the event @identity. Returns the first run without one, or NULL. */
const struct run *set_choose(struct run_set *set, const char *identity);

/** Groups and scales the chosen series, and sums them up. Fails if a run lacks what that needs. */
bool set_lay_out(struct run_set *set, const struct compare_options *options, GError **error);
