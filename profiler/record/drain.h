/* The threads that move records from the rings to the writer, one for each group of CPUs. */
#pragma once

#include "profiler/record/data_file.h"

/* Everything is borrowed, and must outlive the drain. */
struct drain_setup {
	struct capture *capture;
	struct data_file *file;
	pid_t excluded_pid; /* or NO_TASK */
	unsigned int cpus_per_thread;
	int failure_fd; /* an eventfd, signalled if writing fails */
};

struct drain_counts {
	uint64_t samples, lost, throttles;
};

struct drain;

/** The threads exist from here on, so that filters can name them, but wait for drain_start(). */
struct drain *drain_create(const struct drain_setup *setup, GError **error);
void drain_destroy(struct drain *drain);

void drain_start(struct drain *drain);

/** Empties the rings a last time and ends the threads. Gives the first error in writing. */
bool drain_finish(struct drain *drain, struct drain_counts *ret, GError **error);
