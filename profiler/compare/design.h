/* Which event is compared, and how the runs are grouped and scaled. */
#pragma once

#include "profiler/compare/run.h"

/**
 * Picks a series of each of @runs into @ret, whose arrays have room, and lays out @diff's design.
 * Fails if the runs cannot be compared as @diff's options ask.
 */
bool design_lay_out(struct diff *diff, GPtrArray *const runs[SIDES],
		    struct chosen *const ret[SIDES], GError **error);
