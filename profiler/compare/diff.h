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

/** Whether a row, or the total, regressed by at least @points percent of a base run. */
bool diff_has_regression(const struct study *diff, double points);
