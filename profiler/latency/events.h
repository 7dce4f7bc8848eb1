/* Which of the running kernel's tracepoints a latency rule needs. */
#pragma once

#include "profiler/capture/tracefs.h"
#include "profiler/latency/rule.h"
#include "profiler/record/options.h"

/**
 * Adds the rule's events to @options, and the list @extra unless it is NULL. Fails if the rule
 * names an event or a field that the kernel lacks, so that a slip shows before a command is run or
 * a file replaced. An alternative that is missing goes to @notes.
 */
bool latency_events_add(struct record_options *options, const struct rule *rule,
			const char *const *extra, const struct tracefs *tracefs, GPtrArray *notes,
			GError **error);
