/* A recording as one HTML file that needs no network. */
#pragma once

#include <stdio.h>

#include "profiler/model/recording.h"

/**
 * Reads all of @recording, which is at @path, finishes it and writes its page; nothing is written
 * on an error. Open it with recording_options.ordered, so that starts and ends can be matched, and
 * with locks.parent: the page always ranks lock callers, and @folded only makes the flame graph
 * start so. Adds the samples that pass the filters, and waits that the kernel summed, to @shown.
 */
bool html_write_report(struct recording *recording, const char *path, bool folded, FILE *out,
		       uint64_t *shown, GError **error);
