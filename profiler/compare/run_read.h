/* Reduces a recording to a run. */
#pragma once

#include "profiler/compare/run.h"

/**
 * Reads the recording at @path, for @options->event or else for every event. It gives lock waits
 * if it has them and nothing but tracepoints besides. Any thread may call it.
 */
struct run *run_read(const char *path, const struct recording_options *reading,
		     const struct views *views, const struct compare_options *options,
		     GError **error);
