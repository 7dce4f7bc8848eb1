/* Lock time that only went to another name, as when a function is renamed or no longer inlined. */
#pragma once

#include "profiler/compare/study.h"

/* What says that time which left one row is the time that appeared in another. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LOCK,	 /* they take the same named lock */
	EVIDENCE_CHAINS, /* one calls the other, or took its place under the same callers */
};

/** About the step from the set at @step to the next. */
enum evidence move_evidence(const struct study_row *from, const struct study_row *to,
			    unsigned int step);

/** Whether, of the sets @here and @there, @row is near enough in the first alone. */
bool row_is_only_in(const struct study_row *row, unsigned int here, unsigned int there);

/* Rows that fell and rows that rose in one step, all linked by evidence. */
struct move {
	unsigned int step;
	GPtrArray *rows;	      /* struct study_row */
	struct study_row *sum;	      /* not yet judged */
	const struct study_row *only; /* the one row whose verdict is in doubt, or NULL for all */
};

/**
 * The struct move among the judged @rows, in an array that owns them. @with_classes adds those
 * between the study's total and its other classes.
 */
GPtrArray *moves_find(struct study *study, const GPtrArray *rows, bool with_classes);

/** Once its sum is judged: unless that regressed, takes back the verdicts and marks the cells. */
void move_apply(const struct move *move);
