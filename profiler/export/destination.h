/* Puts an export in its place only when it is whole, so that a failure destroys nothing. */
#pragma once

#include "symbols/error.h"

/** As when -o is typed for -i. */
bool export_would_destroy_recording(const char *path);

/** Writes a file, a device or, for "-", standard output. */
bool export_save_file(const char *path, const void *data, size_t size, GError **error);

/**
 * Makes a private directory beside @path, in which to write a trace. Fails if @path is anything
 * but an earlier trace or an empty directory.
 */
char *export_begin_trace(const char *path, GError **error);
bool export_commit_trace(const char *temporary, const char *path, GError **error);
/** Removes what export_begin_trace() made. */
void export_discard_trace(const char *temporary);
