/* Reads sets of runs from recordings, folders and run tables, and makes a study of them. */
#pragma once

#include <stdio.h>

#include "profiler/compare/study.h"

struct set_input {
	const char *path; /* a recording, a folder of runs or a run table */
	const char *role; /* as for set_create() */
	struct recording_options reading;
};

/**
 * Each input is a set; or with @label, all their runs are pooled, and each value of that label is a
 * set. The result, the notes of the recordings that are added to @notes, and which error is given
 * do not depend on the number of threads.
 */
struct study *study_load(const struct set_input *inputs, unsigned int count, const char *label,
			 const struct compare_options *options, GPtrArray *notes, GError **error);

/** Writes the run table of the recordings at @paths. @event may be NULL, for all. */
bool runs_export(const GPtrArray *paths, const struct recording_options *reading, const char *event,
		 FILE *out, GPtrArray *notes, GError **error);
