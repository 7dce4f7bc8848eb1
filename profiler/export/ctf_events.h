/* What a CTF event holds: its declaration in the metadata, and the bytes that must match it. */
#pragma once

#include "profiler/model/recording.h"

/** The types that events and streams use, the clock, and what @header says of the machine. */
void ctf_declare_trace(GString *metadata, const struct header *header);

/** The event's id is its index. @format is NULL, or its tracepoint's. */
void ctf_declare_event(GString *metadata, const struct event *event, const char *name,
		       const struct event_format *format);

/** Appends the fields of @sample, as they were declared with @format. */
void ctf_put_fields(GString *out, const struct sample *sample, const struct event_format *format,
		    const char *comm, const struct frame *charged);

/** Appends the low @size bytes of @value. */
static inline void ctf_put_integer(GString *out, uint64_t value, size_t size)
{
	value = GUINT64_TO_LE(value);
	g_string_append_len(out, (const char *)&value, size);
}
