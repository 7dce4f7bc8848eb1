/* Function names as people read them. */
#pragma once

#include <stddef.h>

/** The C++ or Rust name, without parameters as in perf. NULL if @name is not mangled. Free it. */
char *name_demangle(const char *name);

/**
 * The length of @name without what differs between two builds of one function: ".isra.0",
 * ".constprop.0", ".part.0", ".cold", ".llvm.123" and the like, and a Rust hash.
 */
size_t name_stem_length(const char *name);
