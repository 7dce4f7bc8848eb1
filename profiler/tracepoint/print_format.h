/* A tracepoint's "print fmt", compiled once. */
#pragma once

#include "profiler/tracepoint/format.h"

/** NULL if @text prints nothing, or needs what only the kernel can do. @format is borrowed. */
struct print_format *print_format_compile(const char *text, const struct event_format *format);
void print_format_destroy(struct print_format *print);

/**
 * Appends the fields as the print format says or, where that needs the kernel's help, as
 * "name=value name=value". Without a @format it appends nothing. The result is untrusted text.
 */
void tracepoint_describe(GString *out, const struct event_format *format, struct raw_data raw);
