/* Reads both sides' runs, several at a time. */
#pragma once

#include "profiler/compare/diff.h"

struct set_input {
	const char *path; /* a recording, or a folder of runs */
	struct recording_options reading;
};

/**
 * Reads and compares. The result, the notes of the recordings that are added to @notes, and which
 * error is given do not depend on the number of threads.
 */
struct study *study_load(const struct set_input inputs[SIDES],
			 const struct compare_options *options, GPtrArray *notes, GError **error);
