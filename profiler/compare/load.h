/* Reads both sides' runs, several at a time. */
#pragma once

#include "profiler/compare/diff.h"
#include "profiler/model/recording.h"

struct diff_input {
	const char *path; /* a recording, or a folder of runs */
	struct recording_options reading;
};

/**
 * Reads and compares. The result, the notes of the recordings that are added to @notes, and which
 * error is given do not depend on the number of threads.
 */
struct diff *diff_load(const struct diff_input inputs[SIDES], const struct diff_options *options,
		       GPtrArray *notes, GError **error);
