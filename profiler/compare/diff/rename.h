/* Finds the functions that seem to have been renamed, for which an alias would make one row. */
#pragma once

#include "profiler/compare/diff/diff.h"
#include "profiler/compare/moves.h"

struct rename {
	const struct study_row *from, *to;
	enum evidence evidence; /* never none */
};

/** An array of struct rename, which is empty unless the rows are lock callers. */
GArray *renames_find(const struct study *diff);

/** Whether callers came and went, and neither their chains nor lock names could tell why. */
bool renames_are_hidden(const struct study *diff);

/** What an alias would rename of @row: its function, or else its lock. NULL if it has neither. */
const char *rename_subject(const struct study_row *row);
