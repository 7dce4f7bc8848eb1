/* Finds the same row in every run of every set. */
#pragma once

#include "profiler/compare/study.h"

/** Fills in @study's total and rows, in order of name, from its laid-out sets. None is judged. */
void rows_match(struct study *study);
void row_destroy(struct study_row *row, unsigned int sets);
