/*
 * lprof's own ids as the initial pid namespace sees them. Tracepoint filters (common_pid) and
 * ftrace know no others, and take a namespace's ids without complaint.
 */
#pragma once

#include <sys/types.h>

#include "profiler/capture/tracefs.h"

bool self_in_pid_namespace(void);

/**
 * The ids (pid_t) of all threads that lprof has now, so start them first. The caller releases it.
 * In a namespace each thread is sent a SIGURG, which does nothing by default.
 */
GArray *self_global_tids(const struct tracefs *tracefs, GError **error);

/** The same for a child that has not yet executed its program. Returns -1 on failure. */
pid_t self_global_child(const struct tracefs *tracefs, pid_t child, GError **error);
