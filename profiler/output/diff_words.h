/* What a diff says in sentences, under its table. */
#pragma once

#include "profiler/analysis/diff.h"

/** "2 regressed, 1 improved, 30 unchanged." Free it. */
char *diff_summary(const struct diff *diff);

/** Adds to @sentences, as note_add() does, one for each rename and for each kind of mark. */
void diff_explain(const struct diff *diff, GPtrArray *sentences);
