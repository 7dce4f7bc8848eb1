/* A tracepoint's "print fmt", compiled once. For this directory's own use. */
#pragma once

#include "profiler/perfdata/tracing.h"

struct print_format;

/** NULL if @text prints nothing, or needs what only the kernel can do. @format is borrowed. */
struct print_format *print_format_compile(const char *text, struct tep_event *format);
void print_format_destroy(void *data);
