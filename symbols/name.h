/* Function names as people read them. */
#pragma once

#include <stddef.h>

/* A function with a longer name is treated as having none. */
#define NAME_LENGTH_MAX 32767

/**
 * The C++ or Rust name, without parameters as in perf. NULL if @name is not mangled, or would take
 * too much time or room. Free it.
 */
char *name_demangle(const char *name);

/**
 * The length of @name without what differs between two builds of one function: ".isra.0",
 * ".constprop.0", ".part.0", ".cold", ".llvm.123" and the like, and a Rust hash.
 */
size_t name_stem_length(const char *name);
