/* Puts a CTF trace in its place only when it is whole, so that a failure destroys nothing. */
#pragma once

#include "profiler/output/place.h"

typedef struct trace_folder {
	int fd; /* of a private folder beside the place, in which to write the trace */

	/* Private. */
	const char *path;
	struct place *place;
	char *temporary; /* the name of @fd; NULL once it is published */
} TraceFolder;

/** Fails if @path, which is borrowed, is anything but an earlier trace or an empty folder. */
struct trace_folder *trace_folder_create(const char *path, GError **error);
bool trace_folder_publish(struct trace_folder *folder, GError **error);
/** Removes a trace that was not published. */
void trace_folder_destroy(struct trace_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceFolder, trace_folder_destroy)
