/* Runs a function trace to its end, and prints it as it comes. */
#pragma once

#include "profiler/capture/ftrace/ftrace.h"

/** Returns the exit status: the command's, unless lprof had to end it. */
int ftrace_run(const struct ftrace_options *options, struct target *target, GError **error);

/** Prints the functions that can be traced and match @glob, which may be a list. */
bool ftrace_list(const char *glob, GError **error);
