/* The threads that move records from the rings to the writer, one for each group of CPUs. */
#pragma once

#include "profiler/record/data_file.h"

/* Everything is borrowed, and must outlive the drain. */
struct drain_setup {
	struct capture *capture;
	struct data_file *file;
	pid_t excluded_pid; /* or NO_TASK */
	unsigned int cpus_per_thread;
	int pass_ms; /* the longest wait; a ring that fills up ends it sooner */
	/* Samples come late, with the time of their past, so only drain_flush() ends a round. */
	bool late_samples;
	bool lists_started; /* for drain_overlap() */
	int failure_fd;	    /* an eventfd, signalled if writing fails */
};

struct drain_counts {
	uint64_t samples, lost, throttles;
	bool overwritten; /* some samples were, before they could be written */
};

struct drain;

/** The threads exist from here on, so that filters can name them, but wait for drain_start(). */
struct drain *drain_create(const struct drain_setup *setup, GError **error);
void drain_destroy(struct drain *drain);

void drain_start(struct drain *drain);

/* One thread at a time may call the rest. */

/**
 * Empties the rings, writes @counted (samples and losses from aggregate_collect(), or NULL) and
 * what is new in the capture's histories, and ends a round.
 */
void drain_flush(struct drain *drain, const GByteArray *counted);

/** Empties the rings. Returns a time by the records' clock that is recent, and after all sideband.
 */
uint64_t drain_time(struct drain *drain);

/**
 * Prepares for a new file. Records of tasks and mappings from now on will go to both, so that the
 * new one can take what came before from /proc. With setup.lists_started, the result has the live
 * processes (struct task) of which there were records. The caller releases it.
 */
GArray *drain_overlap(struct drain *drain);

/**
 * Then sends all later samples to @next, which has begun, and gives the counts of the file that it
 * replaces. That one is no longer used, also after a failure.
 */
bool drain_switch(struct drain *drain, struct data_file *next, struct drain_counts *ret,
		  GError **error);

/** Empties the rings a last time and ends the threads. Gives the first error in writing. */
bool drain_finish(struct drain *drain, struct drain_counts *ret, GError **error);
