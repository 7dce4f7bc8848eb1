/* A study of two sets, and whether the second is worse. */
#pragma once

#include "profiler/compare/study.h"

enum side {
	BASE,
	NEW,
	SIDES,
};

/* "base", "new". */
extern const char *const side_names[SIDES];

/* What a script asks of a diff. */
struct gate {
	bool on_regression, on_slowdown;
	double points;	       /* the least regression that fails, in percent of a base run */
	double slowdown;       /* the least fall in throughput that fails, in percent */
	double min_detectable; /* a ratio, or 0 */
};

/* The exit statuses. */
enum gate_result {
	GATE_PASSED = 0,
	GATE_FAILED = 3,
	GATE_NOT_CLEAR_YET = 4,
	GATE_CANNOT_JUDGE = 125, /* what git bisect run skips */
};

/** Sets @error unless it passed. Without a gate or planned repeats, every diff passes. */
enum gate_result gate_judge(const struct gate *gate, const struct study *diff, GError **error);

/** For a diff that passed: notes confirmed harm that was within its limits, and what it may miss.
 */
void gate_explain_pass(const struct gate *gate, const struct study *diff, GPtrArray *notes);

/* The selected classes come first, and then each of the others. */
static inline unsigned int diff_group_count(const struct study *diff)
{
	return 1 + diff->class_count;
}

static inline struct row_group diff_group(const struct study *diff, unsigned int index)
{
	return index ? diff->classes[index - 1]
		     : (struct row_group){ NULL, diff->total, diff->rows };
}

/** Whether @row changed, may have, or moved. */
static inline bool diff_row_is_news(const struct study_row *row)
{
	return row->test.verdict != VERDICT_UNCHANGED || row->test.runs_needed ||
	       cell_moved(&row->cells[NEW]);
}

static inline bool diff_shows_group(const struct row_group *group)
{
	return !group->class_name || diff_row_is_news(group->total);
}

static inline bool diff_shows(const struct study *diff, const struct study_row *row)
{
	return study_shows(diff, row) &&
	       (!diff->options.only_changes || (diff_row_is_news(row) && !row->minor));
}
