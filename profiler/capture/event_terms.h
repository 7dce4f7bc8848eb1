/* What stands between an event's slashes: "event=0x3c,umask=1,period=1000", or "cpu_cycles". */
#pragma once

#include "profiler/capture/event_spec.h"

/** @terms may be NULL. Without a @pmu, there are only those that any event takes. */
bool event_terms_set(struct event_spec *spec, const struct pmu *pmu, const char *terms,
		     GError **error);
