/* Parts of JSON and CSV that a diff and a trend share. */
#pragma once

#include "profiler/compare/study.h"
#include "profiler/output/json.h"
#include "profiler/output/table.h"

/** "share", "ns/op": what is tested of @row. */
const char *unit_name(const struct study *study, const struct study_row *row);

/** What moved_from and moved_to call @row, which may be NULL. */
const char *row_short_name(const struct study_row *row);

/** Returns the new member. */
struct json_object *json_put_estimate(struct json_object *object, const char *name,
				      const struct estimate *estimate);
/** The same, of one set, with the value of each of its runs. */
struct json_object *json_put_measurement(struct json_object *object, const char *name,
					 const struct study_row *row, unsigned int index);
/** A member for each attribute that makes @row; none for a total. */
void json_put_row_name(struct json_object *object, const struct study *study,
		       const struct study_row *row);
/** What was recorded, and how. */
struct json_object *json_of_set(const struct run_set *set);
/** How the rows are tested, and what is wrong with that. */
void json_put_method(struct json_object *object, const struct study *study);

/** The columns that name a row, and their cells. A total has its label in the first. */
void csv_name_columns(struct table *table, const struct study *study);
void csv_name_cells(struct table *table, const struct study *study, const struct study_row *row);
/** Empty unless it is finite. */
void csv_number(struct table *table, double value);
