/* Passes a command's output on, and takes from it the number of operations that it reports. */
#pragma once

#include "profiler/capture/workload.h"

typedef struct work_counter WorkCounter;

/** Copies @workload's pipe to @out_fd on a thread. Both @pattern and @workload are borrowed. */
struct work_counter *work_counter_create(const GRegex *pattern, const struct workload *workload,
					 int out_fd);
/** Passes on what is left in the pipe, first. */
void work_counter_destroy(struct work_counter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkCounter, work_counter_destroy)

/**
 * The sum of work_in_line() over the output so far. A command that was told to end gets a moment
 * to print its result.
 */
double work_counter_total(struct work_counter *counter);

/** The first number in the first group of @pattern, or in all it matches. 0 if there is none. */
double work_in_line(const GRegex *pattern, const char *line, size_t length);
