/* What a diff says in words. */
#pragma once

#include "profiler/compare/diff.h"
#include "profiler/output/text.h"

/** "2 regressed, 1 improved, 30 unchanged." Free it. */
char *diff_summary(const struct study *diff);

/** Adds to @sentences, as note_add() does, one for each rename and for each kind of mark. */
void diff_explain(const struct study *diff, GPtrArray *sentences);

/** "regressed", "open (9)", "unchanged <1.4x": diff_explain() has the key. */
struct number_text diff_verdict(const struct comparison *test);

/** A short text, cut if it does not fit. */
struct number_text format_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
