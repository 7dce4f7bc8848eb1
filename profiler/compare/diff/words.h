/* What a diff says in words. */
#pragma once

#include "profiler/compare/diff/diff.h"
#include "profiler/compare/print.h"

/* Each gives an array that owns its sentences. */

/** The verdict: throughput, what regressed and why, and what improved. */
GPtrArray *diff_headline(const struct study *diff);
/** Moves, renames, assumptions, and the key to each kind of mark. */
GPtrArray *diff_explain(const struct study *diff);

/** As format_verdict(), or "moved". */
struct number_text diff_verdict(const struct study_row *row);

/** @row's own, but beside another class, the total is called that of spinlocks. */
const char *diff_label(const struct study *diff, const struct study_row *row);

/** "all CPU time for each operation", of a diff that has it. */
const char *diff_cpu_time_title(const struct study *diff);
