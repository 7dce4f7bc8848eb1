/* What a study of many sets shows beyond its steps: slow drift, and how a workload scales. */
#pragma once

#include "profiler/compare/study.h"
#include "profiler/output/json.h"
#include "profiler/output/table.h"

/** Whether the line through all sets is a confirmed change that the confirmed steps do not explain.
 */
bool row_drifts(const struct study_row *row);

/** Whether @row has a confirmed step, or drifts. */
bool row_has_news(const struct study_row *row);

enum scaling_kind {
	SCALING_NONE,	 /* the label is no count, or there is no throughput */
	SCALING_UNCLEAR, /* the runs vary too much to tell, beyond scaling.stop */
	SCALING_STOPS,
	SCALING_GOES_ON,
};

struct scaling {
	enum scaling_kind kind;
	unsigned int stop; /* the set beyond which more of the label adds little */
	unsigned int peak; /* the set with the highest throughput */
};

struct scaling trend_scaling(const struct study *trend);

/** The rows whose cost for each operation is confirmed to grow, most first. Free the array alone.
 */
GPtrArray *trend_growing_rows(const struct study *trend);

/** Throughput, all CPU time, all lock time, then the rows that are shown. Free the array alone. */
GPtrArray *trend_lines(const struct study *trend);

/* Each gives an array that owns its sentences. */
GPtrArray *trend_headline(const struct study *trend);
GPtrArray *trend_explain(const struct study *trend);

void trend_print_table(const struct study *trend, const struct table_style *style, FILE *out);
void trend_print_markdown(const struct study *trend, FILE *out);
void trend_print_csv(const struct study *trend, FILE *out);
void html_write_trend(const struct study *trend, FILE *out);
/** The caller releases it. */
struct json_object *trend_json(const struct study *trend);
