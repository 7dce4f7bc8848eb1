/*
 * The ftrace settings that the whole system shares. lprof changes them only while nobody else
 * depends on them, and first writes the old values to a journal that outlives a killed run.
 */
#pragma once

#include "profiler/capture/tracefs.h"

typedef struct ftrace_shared FtraceShared;

/** Puts back what a killed run left, and says so in @notes. @tracer is the one lprof will use. */
struct ftrace_shared *ftrace_shared_open(const struct tracefs *tracefs, const char *tracer,
					 GPtrArray *notes);
/** Puts everything back. What cannot be stays in the journal, and is named in the notes. */
void ftrace_shared_close(struct ftrace_shared *shared);

/** Fails if anything is using the top-level buffer, or has left a trace in it. */
bool ftrace_shared_take_buffer(struct ftrace_shared *shared, GError **error);

/** Saves the value of @file, which the caller may then change at will. */
bool ftrace_shared_save(struct ftrace_shared *shared, const char *file, GError **error);
/** Says that @file now has the value that it keeps, so any other was set by someone else. */
bool ftrace_shared_settle(struct ftrace_shared *shared, const char *file, GError **error);

/** The value of a setting, in the form in which it is written: "" if it is empty. */
char *ftrace_setting(const struct tracefs *tracefs, const char *file, GError **error);

/** The sum over all CPUs of a counter such as "overrun", in the buffer under @prefix. */
uint64_t ftrace_counter(const struct tracefs *tracefs, const char *prefix, const char *name);
