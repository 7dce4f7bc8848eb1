/* Which function `lprof annotate` is about. */
#pragma once

#include "profiler/model/count/profile.h"

/** Whether @symbol is the function @wanted, or a form of it: NAME.isra.0, NAME@@VERSION. */
bool symbol_is_wanted(const char *symbol, const char *wanted);

/**
 * The interned name to annotate: @given, demangled, or without one the most sampled function. If
 * no sample is charged to it, the error suggests others.
 */
const char *annotation_symbol(const struct profile *profile, const struct lock_options *locks,
			      const char *given, GError **error);
