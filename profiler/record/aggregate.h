/* Recording by counting in the kernel: each interval, a sample for each distinct task and chain. */
#pragma once

#include "profiler/capture/bpf/event_counter.h"
#include "profiler/record/data_file.h"

/**
 * Refuses what counting cannot honour, and gives @specs (struct event_spec) the fields that their
 * samples will have: the count as the weight, and neither a CPU nor a tracepoint's own fields.
 */
bool aggregate_adapt(GPtrArray *specs, GError **error);

/**
 * Takes all that @counter has counted since the last call, and appends it to @records as trimmed
 * samples of @file's events. Each has the time of its first hit, when its addresses were mapped. A
 * LOST_SAMPLES record follows if there were losses.
 */
bool aggregate_collect(struct event_counter *counter, struct data_file *file, GByteArray *records,
		       GError **error);
