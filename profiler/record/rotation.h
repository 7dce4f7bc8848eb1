/* The names of the files that --switch-output leaves, and how many of them are kept. */
#pragma once

#include "profiler/output/destination.h"

/* Set @max_files, 0 for no limit, and leave the rest zero. */
struct rotation {
	unsigned int max_files;
	GQueue kept; /* names, oldest first */
};

void rotation_clear(struct rotation *rotation);

/**
 * Gives a @finished file the time as a suffix, as perf does, and removes the oldest of this
 * rotation's own files if there are too many. The caller frees the new path.
 */
char *rotation_keep(struct rotation *rotation, const struct destination *finished, GError **error);
