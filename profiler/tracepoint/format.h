/* A tracepoint's format, parsed from the text of its file "format" in tracefs. */
#pragma once

#include "profiler/tracepoint/field.h"

/* It owns all it points to, and never changes. */
typedef struct event_format {
	const char *system, *name;
	unsigned int id;
	unsigned int field_count;
	struct format_field *fields; /* the common ones first */
	struct print_format *print;  /* NULL if it cannot be followed */
	GStringChunk *strings;
} EventFormat;

/**
 * @text may come from an untrusted file. NULL if it gives no name and id; a field that is not
 * understood is left out. A long has @long_size bytes on the traced machine.
 */
struct event_format *event_format_parse(const char *system, const char *text,
					unsigned int long_size);
void event_format_destroy(struct event_format *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventFormat, event_format_destroy)

/** The id that event_format_parse() would find, for little work, or -1. */
int event_format_id(const char *text);

/** NULL if there is none, or @format is NULL. */
const struct format_field *event_format_field(const struct event_format *format, const char *name);
