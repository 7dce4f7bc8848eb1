/*
 * A run table: runs as CSV, with a line for each run and row. It holds all that a verdict needs,
 * and travels through databases and spreadsheets. docs/reference/fleet.md describes the columns.
 */
#pragma once

#include <stdio.h>

#include "profiler/compare/run.h"

/* In the order in which they are written. New ones go at the end. */
enum run_column {
	RUN_HOST,
	RUN_KERNEL,
	RUN_BOOT,
	RUN_ID,
	RUN_START,
	RUN_LOCKNAME,
	RUN_SYMBOL,
	RUN_SAMPLES,
	RUN_PERIOD,
	RUN_SPINNING_SAMPLES,
	RUN_SPINNING_PERIOD,
	RUN_DSO,
	RUN_CALLER,
	RUN_CLASS,
	RUN_LOCKS,
	/* In the order of the four from RUN_SAMPLES. */
	RUN_INNER_SAMPLES,
	RUN_INNER_PERIOD,
	RUN_INNER_SPINNING_SAMPLES,
	RUN_INNER_SPINNING_PERIOD,
	RUN_EVENT,
	RUN_EVENT_ID,
	RUN_UNIT,
	RUN_TOTAL_SAMPLES,
	RUN_TOTAL_PERIOD,
	RUN_DURATION_NS,
	RUN_WORK,
	RUN_THROUGHPUT,
	RUN_LOST,
	RUN_THROTTLES,
	RUN_FLAGS,
	RUN_LABELS,
	RUN_FILE,
	RUN_BUILD,
	RUN_COMPILER,
	RUN_PREEMPTION,
	RUN_MACHINE,
	RUN_CPUS,
	RUN_RATE,
	RUN_DEPTH,
	RUN_PRECISION,
	RUN_COMMAND,
	RUN_COLUMNS,
};

extern const char *const run_column_names[RUN_COLUMNS];

/** The fact that @column holds, or FACTS. */
enum fact run_column_fact(enum run_column column);

/* Of the ids that an export writes, each of which stands for one recording anywhere. */
#define RUN_ID_LENGTH 21

/* The words of the flags column. */
#define FLAG_INCOMPLETE "incomplete"
#define FLAG_NO_SYMBOLS "no-symbols"
#define FLAG_NO_LOCKNAMES "no-locknames"
#define FLAG_USER_ONLY "user-only"

/* The views that a table holds. The first is all kernel classes. */
extern const struct views run_table_views;
/* "all", "spin", "spin+sleep", ...: the words of the locks column. */
extern const char *const run_table_view_names[VIEWS_MAX];

/** The views that a line of @lock_class is in, unless its locks column says otherwise. */
unsigned int run_table_usual_views(unsigned int lock_class);

void run_table_write_header(FILE *out);
/** @run was read under run_table_views. */
void run_table_write(const struct run *run, FILE *out);

/** Whether @path, which may be "-" or a pipe, holds text that could be one. It consumes nothing. */
bool is_run_table(const char *path);

/** Adds its runs to @runs, as run_read() would give them. It fails on an option that needs samples.
 */
bool run_table_read(const char *path, const struct recording_options *reading,
		    const struct views *views, const struct compare_options *options,
		    GPtrArray *runs, GPtrArray *notes, GError **error);
