/*
 * Tracepoint formats as a recording stores them, and the fields of a sample's raw data.
 *
 * A source sets event.format for each tracepoint whose format the file has. Find fields in it once,
 * with tep_find_any_field(). libtraceevent trusts its input, so it is given vetted field
 * declarations and no print format: read and print fields with the functions here.
 */
#pragma once

#include <event-parse.h>

#include "profiler/perfdata/records.h"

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
/** For header_destroy(). */
void tracing_detach(struct header *header);

/* A field that is neither is an array, of elements that have 1, 2, 4 or 8 bytes. */
bool field_is_number(const struct tep_format_field *field);
bool field_is_string(const struct tep_format_field *field);
size_t field_element_size(const struct tep_format_field *field);

/** Sign-extended if the field is signed. 0 if it is no number, or the sample is too short. */
uint64_t field_number(const struct tep_format_field *field, const struct sample *sample);

/** The bytes of any field, dynamic ones too; a string's stop before its NUL. Never NULL. */
const void *field_bytes(const struct tep_format_field *field, const struct sample *sample,
			size_t *size_ret);

/**
 * Appends the fields as the print format says or, where that needs the kernel's help, as
 * "name=value name=value". Without a format it appends nothing. The result is untrusted text.
 */
void tracing_describe(GString *out, const struct sample *sample);
