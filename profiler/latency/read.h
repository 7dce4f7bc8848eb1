/* Runs a rule over recordings. */
#pragma once

#include "profiler/latency/match.h"

/**
 * Reads and finishes all the recordings. The built-in rule "lock" also takes waits that were summed
 * in the kernel.
 */
struct latency *latency_read(const struct rule *rule, const struct latency_input *inputs,
			     unsigned int count, const struct latency_options *options,
			     GError **error);

/** The same for the recordings at @paths, with an offset for each. Their warnings go to @notes. */
struct latency *latency_read_files(const struct rule *rule, const GPtrArray *paths,
				   const int64_t *offsets_ns,
				   const struct recording_options *reading,
				   const struct latency_options *options, GPtrArray *notes,
				   GError **error);
