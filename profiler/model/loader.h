/* Reads many recordings at a time, and hands the results over in order, whatever --jobs is. */
#pragma once

#include "profiler/model/options.h"

/* One recording to read. */
struct load {
	const char *path; /* interned */
	struct recording_options options;
	void *tag; /* the caller's own */
};

struct loader {
	/* Runs on any thread. NULL on an error. */
	void *(*read)(const struct load *load, void *data, GError **error);
	/* Runs on the caller's thread, and takes over @result. */
	void (*take)(const struct load *load, void *result, void *data);
	GDestroyNotify discard; /* for the results that come after an error */
	void *data;
};

/** Appends a struct load to @loads for each of @paths. */
void loads_add(GArray *loads, const GPtrArray *paths, const struct recording_options *options,
	       void *tag);

/**
 * Stops at the first error, which names its recording. The first load's options.jobs limits the
 * threads of all, and the results that wait for their turn.
 */
bool loader_run(const struct loader *loader, const GArray *loads, GError **error);
