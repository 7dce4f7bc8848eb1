/* One recording, reduced to what a comparison needs. It outlives the recording. */
#pragma once

#include "profiler/compare/keys.h"
#include "profiler/compare/options.h"
#include "profiler/compare/statistics.h"
#include "profiler/model/recording.h"

/* The event name under which lock waits are compared. */
#define LOCK_WAITS_NAME "lock-waits"

/* What the header of a comparison sets side by side. */
enum fact {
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
extern const char *const fact_names[FACTS];

struct run_row {
	struct row_name name;
	struct observation seen;
	GHashTable *callers; /* weights of the next frame out, where chains reach it */
};

/* What a run holds of one event, or of lock waits. */
struct series {
	const char *event, *rate; /* for people; @rate may be NULL */
	const char *identity;	  /* equal for the same event, however it was spelled */
	bool waits, timer, user_only;
	/* What shares are of: all that is not idle, or for waits the time of all CPUs. */
	struct observation total;
	struct observation locks;
	double cut_off;	    /* lock samples or waits without a caller */
	GHashTable *rows;   /* set of struct run_row */
	GHashTable *stacks; /* as stacks_create() */
};

/* Its strings are interned. */
typedef struct run {
	const char *path;
	const char *boot_id;		/* NULL if unknown */
	const char *facts[FACTS];	/* but for the event and its rate */
	uint64_t first_time, last_time; /* of its records */
	double duration_ns;
	double work; /* 0 if unknown */
	double lost; /* share of all samples */
	bool complete;
	bool kernel_unnamed; /* it has kernel samples, and no symbols for them */
	GPtrArray *series;   /* struct series, at least one, in the recording's order */
	GPtrArray *notes;
} Run;

/**
 * Reads the recording at @path, for @options->event or else for every event. It gives lock waits
 * if it has them and nothing but tracepoints besides. Any thread may call it.
 */
struct run *run_read(const char *path, const struct recording_options *reading,
		     const struct compare_options *options, GError **error);
void run_destroy(struct run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_destroy)
