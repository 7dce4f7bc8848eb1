/* For a lock that regressed: is it held for longer, or do others now wait for it? */
#pragma once

#include "profiler/compare/study.h"

/** Fills in the cause of each regressed row of a judged diff, if all its runs have holders. */
void causes_find(struct study *study);
