/* The data for latency.js. */
#pragma once

#include "profiler/latency/latency.h"
#include "profiler/output/html/page.h"

/**
 * The waits of the one recording at @path, which may be NULL, with times counted from @start_ns.
 * A table has at most @rows rows, and the flame graph @frames frames.
 */
struct json_object *latency_html(const struct latency *latency, const char *path, uint64_t start_ns,
				 unsigned int rows, unsigned int frames);
