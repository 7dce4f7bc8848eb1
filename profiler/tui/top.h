/* Records a target, and shows it until the user quits or the recording ends. */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/record/options.h"
#include "profiler/report/print.h"

/* What it points to is borrowed. */
struct top_job {
	const struct record_options *record;
	struct target *target;
	const struct recording_options *reading;
	struct report_options report;
	struct report_view view;
	uint64_t interval_ns;
	uint64_t iterations; /* 0 for no limit */
	bool stdio;	     /* plain snapshots, and no screen */
};

/** Returns the exit status: the command's, unless lprof had to end it. */
int top_run(const struct top_job *job, GError **error);
