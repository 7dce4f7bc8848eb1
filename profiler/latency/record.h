/* Records what a latency rule needs from a target, and matches it. */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/latency/read.h"
#include "profiler/record/recorder.h"

/* Everything is borrowed. */
struct latency_job {
	const struct rule *rule;
	struct target *target;
	struct record_options *record; /* without events; they are added */
	struct recording_options reading;
	struct latency_options options;
	const char *output; /* where to keep the recording, or NULL */
	bool aggregate;
	bool no_owners;
	unsigned int map_entries;
	enum workload_output command_output;
	char *const *argv;
};

/** Warns on standard error. *@status_ret is the command's exit status, or 0. */
struct latency *latency_record(const struct latency_job *job, int *status_ret, GError **error);
