/* Passes a command's output on, and takes from it the operations and the rate that it reports. */
#pragma once

#include <stdint.h>

#include "profiler/capture/workload.h"

typedef struct work_counter WorkCounter;

/* Either may be NULL. */
struct work_patterns {
	GRegex *count; /* --work */
	GRegex *rate;  /* --rate */
};

/* What the command said, or 0. */
struct work_done {
	double count, rate;
	uint64_t command_ns; /* from its start to its exit; 0 if it runs on */
};

/**
 * Copies @workload's output to @out_fd, and its errors to lprof's, on a thread. Both @patterns and
 * @workload are borrowed.
 */
struct work_counter *work_counter_create(const struct work_patterns *patterns,
					 const struct workload *workload, int out_fd);
/** Passes on what is left in the pipe, first. */
void work_counter_destroy(struct work_counter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkCounter, work_counter_destroy)

/**
 * The sums over the lines of the output so far or, where that has no match, of the errors. A
 * command that was told to end gets a moment to print its result.
 */
struct work_done work_counter_total(struct work_counter *counter);

/** The first number in the first group of @pattern, or in all it matches. 0 if there is none. */
double work_in_line(const GRegex *pattern, const char *line, size_t length);
/** The same, scaled by a k, M or G that follows it: a program may print 980 and then 1.2k. */
double rate_in_line(const GRegex *pattern, const char *line, size_t length);
