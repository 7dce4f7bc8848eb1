/* A finished report as a table, JSON or CSV. */
#pragma once

#include "profiler/output/json.h"
#include "profiler/output/table.h"
#include "profiler/report/fields.h"
#include "profiler/report/print_graph.h"
#include "profiler/report/report.h"

#define PAGE_WIDTH 100

enum report_format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
};

/* Their names in --format, and NULL. */
extern const char *const report_formats[];

/* All zero shows everything. */
struct report_view {
	struct table_style style;
	double percent_limit; /* rows below it are left out */
	struct graph_style graph;
	struct report_fields fields;
	bool quiet; /* nothing but the rows */
	bool sample_counts;
	bool one_line;		/* nothing under a row: no lock functions, source text or tree */
	unsigned int first_row; /* of each event */
	unsigned int max_rows;
};

/** The header, then each event that has samples. */
void report_print(const struct report *report, const struct report_view *view, FILE *out);

/* Its parts, for a screen that lays them out itself. */
void report_print_summary(const struct report *report, const struct report_event *event,
			  const struct report_view *view, FILE *out);
void report_print_advice(const struct report *report, const struct report_view *view, FILE *out);
void report_print_rows(const struct report *report, const struct report_event *event,
		       const struct report_view *view, FILE *out);

/** The columns that text is wrapped to. */
unsigned int report_page_width(const struct report_view *view);

/** The branches below @parent as an array, which the caller releases. */
struct json_object *call_tree_json(const struct call_node *parent, double least_period);

bool report_shows_row(const struct report *report, const struct report_event *event,
		      const struct report_view *view, const struct report_row *row);

/** The same for a table, which under only_locks also leaves out rows without lock time. */
bool report_lists_row(const struct report *report, const struct report_event *event,
		      const struct report_view *view, const struct report_row *row);

/** The caller releases the result. @view may be NULL. */
struct json_object *report_json(const struct report *report, const struct report_view *view);
/** The samples of each struct lock_leaf, by its name. @leaves may be NULL. */
struct json_object *lock_leaves_json(const GArray *leaves);
void report_print_csv(const struct report *report, const struct report_view *view, FILE *out);

/** Appends what the recording has said about its machine, as lines that begin with '#'. */
void header_append(GString *out, const struct recording *recording);
