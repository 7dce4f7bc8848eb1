/* The names that CPU vendors give their events, from libpfm4. For one thread at a time. */
#pragma once

#include <stdbool.h>

#include "profiler/perfdata/perf_abi.h"

/**
 * Sets type and the config fields from a name such as "inst_retired.any_p". False if this machine
 * has no such event; *@reason_ret is then NULL, or says what is wrong after a known name.
 */
bool vendor_event_find(const char *name, struct perf_event_attr *attr, const char **reason_ret);

/** Visits the name of each event of this machine's cores. */
void vendor_events_list(void (*visit)(void *context, const char *name), void *context);
