#include "profiler/compare/diff.h"

const char *const side_names[SIDES] = { "base", "new" };

static bool regressed_by(const struct study *diff, const struct study_row *row, double points)
{
	const struct run_set *base = diff->sets[BASE];
	const double whole_run[] = {
		[NORMALIZE_SHARE] = 1,
		[NORMALIZE_TIME] = base->total,
		[NORMALIZE_WORK] = base->total / (base->work ?: 1),
	};

	return row->test.verdict == VERDICT_REGRESSED &&
	       (!points ||
		100 * row->test.difference.value >= points * whole_run[diff->options.normalize]);
}

bool diff_has_regression(const struct study *diff, double points)
{
	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (regressed_by(diff, diff->rows->pdata[i], points))
			return true;
	}
	return regressed_by(diff, diff->total, points);
}
