/* Folders of runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Around the number of a run that --repeat made. */
#define RUN_PREFIX "run-"
#define RUN_SUFFIX ".data"

bool file_is_recording(const char *path);

/**
 * Adds to @paths, which owns its strings, the recording at @path or, for a folder of runs, each
 * recording in it, in natural order. It warns of a run that was never finished, and leaves it out.
 */
bool runs_list(const char *path, GPtrArray *paths, GError **error);
