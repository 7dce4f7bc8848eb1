/* The section in which a recording stores its tracepoints' formats. */
#pragma once

#include "profiler/perfdata/records.h"
#include "profiler/tracepoint/format.h"

struct format_text {
	const char *system; /* "lock" */
	const char *text;   /* the content of its file "format" in tracefs */
};

/** For header.tracing_data. */
GBytes *tracing_encode(const struct format_text *formats, size_t count);

/**
 * Sets the format of each tracepoint of @header that lacks one, from header.tracing_data, and
 * names those that had no name. What cannot be understood is left out.
 */
void tracing_attach(struct header *header);
