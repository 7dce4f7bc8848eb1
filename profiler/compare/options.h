/* What a comparison is asked to compare. */
#pragma once

#include "profiler/model/count/attribute.h"

/* What a row's amount is divided by before it is tested. */
enum normalize {
	NORMALIZE_SHARE, /* the run's total */
	NORMALIZE_TIME,	 /* nothing */
	NORMALIZE_WORK,	 /* the run's operation count */
	NORMALIZATIONS,
};

/* "share", "time", "work", NULL. */
extern const char *const normalize_names[];

struct compare_options {
	enum normalize normalize;
	struct sort_order sort; /* what a row is; empty for a function and its file */
	const char *event;	/* NULL for the first that all runs have */
	double boot_noise;	/* as a fraction */
	GHashTable *aliases;	/* earlier name -> name in the last set, both interned; or NULL */
	double percent_limit;	/* see study_shows() */
	unsigned int planned_repeats; /* for a sequential test; 0 for a single look */
	bool only_changes; /* for people: hide the rows of a diff about which there is nothing to
			      say */
	bool lock_parent;
	bool holders; /* read who holds each lock, where runs have that */
	bool stacks;  /* fill series.stacks */
	/* Defaults that hold only if every run allows them. */
	bool prefer_work, prefer_locknames;
};
