/* What a comparison is asked to compare. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What a row's amount is divided by before it is tested. */
enum normalize {
	NORMALIZE_SHARE, /* the run's total */
	NORMALIZE_TIME,	 /* nothing */
	NORMALIZE_WORK,	 /* the run's operation count */
};

/* "share", "time", "work", NULL. */
extern const char *const normalize_names[];

struct compare_options {
	enum normalize normalize;
	const char *event;    /* NULL for the first that all runs have */
	double boot_noise;    /* as a fraction */
	GHashTable *aliases;  /* earlier name -> name in the last set, both interned */
	double percent_limit; /* see study_shows() */
	bool lock_parent;
	bool stacks; /* fill series.stacks */
};
