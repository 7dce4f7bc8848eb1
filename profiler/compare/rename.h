/* Finds lock time that left one function and appeared in another. */
#pragma once

#include "profiler/compare/diff.h"

/** Fills in @diff's renames from its judged rows. */
void renames_find(struct diff *diff);
