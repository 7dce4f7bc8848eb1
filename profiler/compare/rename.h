/* Finds lock time that left one function and appeared in another. */
#pragma once

#include "profiler/compare/diff.h"

struct rename {
	const struct study_row *from, *to;
	bool likely; /* the outer frames agree; otherwise the chains are too short to tell */
};

/** An array of struct rename, which is empty unless the rows are lock callers. */
GArray *renames_find(const struct study *diff);
