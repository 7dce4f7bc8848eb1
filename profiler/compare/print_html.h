/* Parts of the page that a diff and a trend share. */
#pragma once

#include "profiler/compare/print_data.h"
#include "profiler/output/html/page.h"

/* The runs of a set that are drawn as dots. A fleet has thousands. */
#define HTML_RUNS_MAX 100

static inline struct json_object *html_estimate(const struct estimate *estimate)
{
	return HTML_NUMBERS(estimate->value, estimate->low, estimate->high);
}

static inline struct json_object *html_sentences(const GPtrArray *sentences)
{
	struct json_object *array = json_object_new_array();

	html_add_sentences(array, sentences);
	return array;
}

/** The value of each run of the set at @index. */
static inline struct json_object *html_runs(const struct study_row *row, unsigned int index)
{
	struct json_object *runs = json_object_new_array();

	for (unsigned int i = 0; i < MIN(row->design->sets[index].runs, HTML_RUNS_MAX); i++)
		json_object_array_add(runs, html_number(row_value(row, index, i)));
	return runs;
}

static inline struct json_object *html_paths(const struct run_set *set)
{
	struct json_object *paths = json_object_new_array();

	for (unsigned int i = 0; i < MIN(set->runs->len, HTML_RUNS_MAX); i++)
		json_object_array_add(paths, html_text(set_run(set, i)->path));
	return paths;
}
