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
