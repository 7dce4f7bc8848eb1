/* The events that the kernel knows by number, on any CPU, and perf's names for them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "profiler/perfdata/perf_abi.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* The hardware and software ones. It ends with a NULL name. */
extern const struct generic_event generic_events[];

#define CACHE_EVENTS (PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * 2)

/** The config of the cache event @index, which is below CACHE_EVENTS. */
uint64_t cache_event_config(unsigned int index);

/** Sets type and config from any of these names, or from a raw event such as "r1a8". */
bool generic_event_find(const char *name, struct perf_event_attr *attr);
