/* Folders of runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/**
 * Adds to @paths, which owns its strings, the recording at @path or, for a folder of runs, each
 * recording in it, in natural order.
 */
bool runs_list(const char *path, GPtrArray *paths, GError **error);
