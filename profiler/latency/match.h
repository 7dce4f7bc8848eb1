/* Pairs the events of one rule, in memory that is bounded by the open waits and the rows. */
#pragma once

#include "profiler/latency/latency.h"
#include "profiler/latency/rule.h"
#include "profiler/latency/task_family.h"

struct latency_input {
	struct recording *recording; /* opened with .ordered */
	int64_t offset_ns;	     /* added to its times */
};

struct latency_options {
	unsigned int worst; /* how many instances to keep */
	bool flame;	    /* fill in latency.flame; for one recording only */
	/*
	 * Whose waits count. A wait can end in another task or on another CPU, so these are asked
	 * of its start and not of every sample. Only the pids, tids, cpus and comms of @owners are
	 * used.
	 */
	struct filter owners;
	struct task_family *family; /* or NULL; it follows one recording only */
};

typedef struct matcher Matcher;

/**
 * All arguments must outlive the result. A pipe knows its events only once recording_next() has
 * been called. It is an error if the recordings together lack a start, an end or a via.
 */
struct matcher *matcher_create(const struct rule *rule, const struct latency_input *inputs,
			       unsigned int count, const struct latency_options *options,
			       GError **error);
void matcher_destroy(struct matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_destroy)

/** Takes what recording_next() gave last for the @input'th recording, in order of time. */
void matcher_add(struct matcher *matcher, unsigned int input, const struct sample *sample);

/** Call once, when all recordings are finished. */
struct latency *matcher_finish(struct matcher *matcher);
