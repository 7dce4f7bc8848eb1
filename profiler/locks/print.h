/* A finished report of locks as text, JSON or CSV. */
#pragma once

#include "profiler/locks/locks.h"
#include "profiler/report/print.h"

/* Of the view, these use the style and the two limits. */
void locks_print(const struct locks_report *report, const struct report_view *view, FILE *out);
/** The caller releases the result. */
struct json_object *locks_json(const struct locks_report *report, const struct report_view *view);
void locks_print_csv(const struct locks_report *report, const struct report_view *view, FILE *out);

/** Its heading as two safe lines. Free it. */
char *lock_row_describe(const struct locks_report *report, const struct lock_row *row);

/** The percentage of the lock's spinning that @holder caused; 0 if there is too little to say. */
double lock_holder_blocks(const struct locks_report *report, const struct lock_row *row,
			  const struct lock_user *holder);

/** Whether @view shows the row: for its lock time, or for being held much of the time. */
bool locks_shows_row(const struct locks_report *report, const struct report_view *view,
		     const struct lock_row *row);
