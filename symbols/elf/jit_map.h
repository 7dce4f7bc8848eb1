/* perf-PID.map, in which a JIT compiler lists its functions as "START SIZE NAME". */
#pragma once

#include "symbols/error.h"
#include "symbols/symtab.h"

/**
 * The functions by run-time address. Nothing is borrowed from @text. *@dropped_ret counts the
 * lines that were malformed, or whose addresses another function used too.
 */
struct symtab *jit_map_parse(const void *text, size_t size, size_t *dropped_ret);

/** The same for the whole of a regular file. @fd stays the caller's. */
struct symtab *jit_map_read(int fd, size_t *dropped_ret, GError **error);
