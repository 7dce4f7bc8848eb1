/* Records a target into a file, or again and again into a folder of runs, and says how it went. */
#pragma once

#include "profiler/record/recorder.h"
#include "profiler/record/work.h"

struct record_job {
	struct record_options options;
	struct target target;
	const char *output; /* "-" is standard output */
	int compression_level;
	unsigned int repeat; /* 0 for one file, and no folder */
	struct work_patterns work;
	bool quiet;
	GStrv argv; /* lprof's own, for the header */
};

static inline bool record_job_to_stdout(const struct record_job *job)
{
	return !strcmp(job->output, "-");
}

static inline bool record_job_counts_work(const struct record_job *job)
{
	return job->work.count || job->work.rate;
}

/** Returns the exit status: the command's, unless lprof had to end it. */
int record_job_run(struct record_job *job, GError **error);
