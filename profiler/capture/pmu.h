/* The PMUs that sysfs describes: their events, and which bits of an attr each term sets. */
#pragma once

#include <stdint.h>

#include "profiler/perfdata/perf_abi.h"
#include "symbols/error.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

/* Owns its strings. */
struct pmu {
	char *name;
	char *path;
	uint32_t type;
	bool is_core;  /* it is the CPU's own, and has the generic events */
	bool own_cpus; /* it is one of several kinds of core */
	GArray *cpus;  /* int: those of a core PMU that lists them and has any online, or NULL */
};

/** All PMUs (struct pmu) in @devices, which is PMU_DEVICES, sorted by name. */
GPtrArray *pmus_read(const char *devices);

/** The sorted file names in the PMU's @folder: "events" for its aliases, "format" for its terms. */
GPtrArray *pmu_names(const struct pmu *pmu, const char *folder);

/** The terms that the alias @name stands for, as in "event=0x3c,umask=0". NULL if there is none. */
char *pmu_alias(const struct pmu *pmu, const char *name);

bool pmu_has_term(const struct pmu *pmu, const char *term);
/** Sets the bits of a term that @pmu has. Fails if @value does not fit them. */
bool pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
		  struct perf_event_attr *attr, GError **error);
