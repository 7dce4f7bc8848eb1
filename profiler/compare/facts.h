/* How each side was recorded, and which differences make a comparison unfair. */
#pragma once

#include "profiler/compare/run.h"

/** Sets the facts that a header knows. They are interned. */
void facts_read(const struct header *header, bool preempt_rt, const char *ret[FACTS]);

/** Fills in @diff's sides, warnings, notes and unjudged. Its design must be laid out. */
void facts_compare(struct diff *diff, struct chosen *const runs[SIDES]);
