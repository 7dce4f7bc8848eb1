/* Finds the same row in every run of every set. */
#pragma once

#include "profiler/compare/study.h"

/** An empty row of study.design, which @study owns. */
struct study_row *row_create(struct study *study, const char *label);
void row_destroy(gpointer data);

/** Sets the cells' shares and amounts from the runs. */
void row_average(const struct study *study, struct study_row *row);

/**
 * Makes the rows, by the attributes of @sort and in order of name, of the entries in @view. None is
 * judged. Their lock time is added to @total, unless that is NULL. Free the array alone.
 */
GPtrArray *rows_match(struct study *study, unsigned int view, const struct sort_order *sort,
		      struct study_row *total);

/** Warns of each alias whose old name is in no set before the last. */
void aliases_check(struct study *study);
