/* Latencies as text and as JSON. */
#pragma once

#include "profiler/latency/latency.h"
#include "profiler/output/table.h"

/* One of the recordings that instances are numbered by. */
struct latency_origin {
	const char *path; /* NULL if it cannot be read again */
	int64_t offset_ns;
};

struct latency_view {
	const struct latency *latency;
	const struct latency_origin *origins;
	unsigned int rows; /* the most to show; 0 for all */
};

void latency_print(const struct latency_view *view, const struct table_style *style, FILE *out);
void latency_print_json(const struct latency_view *view, FILE *out);

static inline unsigned int latency_view_rows(const struct latency_view *view)
{
	return MIN(view->latency->rows->len, view->rows ?: UINT_MAX);
}

/** The value for --time that covers @instance, by the clock of the recording @origin. */
char *latency_time_range(const struct latency_instance *instance,
			 const struct latency_origin *origin);
/** The shell command that takes such a value as its last word. */
char *latency_script_command(const struct latency_origin *origin);
/** The shell commands that show @instance: one for each recording that has one of its ends. */
GStrv latency_zoom_commands(const struct latency_instance *instance,
			    const struct latency_origin *origins);
