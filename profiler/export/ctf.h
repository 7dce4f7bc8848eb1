/* Samples and tracepoints as a CTF 1.8 trace, with the names that `perf data convert` uses. */
#pragma once

#include "profiler/model/recording.h"

/**
 * Reads all of @recording, which is ordered, finishes it, and writes the trace into @directory,
 * which is empty. @event_name, which is interned, picks one event. *@count_ret is how many went in.
 */
bool ctf_write(struct recording *recording, const char *event_name, int directory,
	       uint64_t *count_ret, GError **error);

/** Whether ctf_write() could have made a file of this name. */
bool ctf_owns_file(const char *name);
/** Whether it made the trace in @directory. */
bool ctf_is_own_trace(int directory);
