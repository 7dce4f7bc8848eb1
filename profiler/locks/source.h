/* Fills a report of locks from recordings, or from a target that is recorded now. */
#pragma once

#include "profiler/locks/locks.h"
#include "profiler/model/count/profiles.h"
#include "profiler/record/live.h"

/** Fails too if the event that the report's options name has no samples. */
bool locks_read(struct locks_report *report, const GPtrArray *paths,
		const struct recording_options *reading, GError **error);

struct locks_job {
	struct target *target;
	struct record_options *record; /* it is completed with what holders need */
	struct recorder_setup setup;   /* as for live_create() */
	const struct recording_options *reading;
	struct profile_options needs;
	profile_sink *sink; /* gets the profile once the command has ended */
	void *data;
};

/** *@status_ret is the command's exit status. */
bool locks_record(const struct locks_job *job, int *status_ret, GError **error);
