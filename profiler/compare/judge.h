/* Gives a study's rows their verdicts, as one family. */
#pragma once

#include "profiler/compare/study.h"

/** Judges all of @study, whose rows are matched, and puts them in order of importance. */
void study_judge(struct study *study);

/** Judges @rows, which have one design, from the first set to the last as a family of their own. */
void rows_judge(const struct study *study, GPtrArray *rows);
