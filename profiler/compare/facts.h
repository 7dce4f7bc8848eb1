/* How each set was recorded, and which differences make a comparison unfair. */
#pragma once

#include "profiler/compare/study.h"

/** Sets the facts that a header knows. They are interned. */
void facts_read(const struct header *header, bool preempt_rt, const char *ret[FACTS]);

/** Adds to @study's warnings and notes, and sets unjudged. Its rows must be matched. */
void facts_compare(struct study *study);
