/* Event names, as perf spells them, turned into what the kernel is asked for. */
#pragma once

#include "profiler/capture/perf_event.h"
#include "profiler/capture/pmu.h"
#include "profiler/capture/tracefs.h"

/* Owns all it points to. */
struct event_spec {
	char *name;
	/* The name sets type, config, exclude_* and precise_ip; its terms may set the rate. */
	struct perf_event_attr attr;
	bool chose_levels;  /* with :u, :k or :h */
	bool chose_guest;   /* with :G or :H */
	bool most_precise;  /* :P */
	bool no_chain;	    /* /call-graph=no/ */
	unsigned int group; /* the same for events in one pair of braces; else 0 */
	GArray *cpus;	    /* those of its kind of core on a hybrid CPU, or NULL for all */
	struct tracepoint *tracepoint; /* or NULL */
	char *filter;		       /* or NULL */
};

void event_spec_destroy(struct event_spec *spec);

/** Splits at the commas that are in neither braces nor slashes. Free it with g_strfreev(). */
char **event_names_split(const char *list);

/**
 * Appends to @specs the events that @name, or a group, stands for: one for each tracepoint that a
 * glob matches, and for a hardware event one for each kind of core in @devices, which is
 * PMU_DEVICES. *@tracefs is opened when first needed, and is the caller's.
 */
bool event_specs_parse(GPtrArray *specs, const char *name, const char *devices,
		       struct tracefs **tracefs, GError **error);
