/* Event names, as perf spells them, turned into what the kernel is asked for. */
#pragma once

#include "profiler/capture/perf_event.h"
#include "profiler/capture/tracefs.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* Ends with a NULL name. */
extern const struct generic_event generic_events[];

/* Owns all it points to. */
struct event_spec {
	char *name;
	/* The name sets type, config, exclude_* and precise_ip; its terms may set the rate. */
	struct perf_event_attr attr;
	bool chose_levels; /* with :u, :k or :h */
	bool most_precise; /* :P */
	bool no_chain;	   /* /call-graph=no/ */
	GArray *cpus;	   /* those of its kind of core on a hybrid CPU, or NULL for all */
	struct tracepoint *tracepoint; /* or NULL */
	char *filter;		       /* or NULL */
};

void event_spec_destroy(struct event_spec *spec);

/**
 * Appends to @specs the events that @name stands for: one for each tracepoint that a glob matches,
 * and for a hardware event one for each kind of core in @devices, which is PMU_DEVICES. *@tracefs
 * is opened when first needed, and is the caller's.
 */
bool event_specs_parse(GPtrArray *specs, const char *name, const char *devices,
		       struct tracefs **tracefs, GError **error);
