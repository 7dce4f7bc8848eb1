/* The trend as a page: a curve for each row. */
#include "profiler/compare/print.h"
#include "profiler/compare/print_html.h"
#include "profiler/compare/trend/trend.h"

HTML_EMBED(trend_script, HTML_FILE("compare/units.js") HTML_FILE("compare/trend/trend.js"));

static struct json_object *describe_change(const struct comparison *test)
{
	return HTML_OBJECT({ "verdict", html_text(verdict_name(test->verdict)) },
			   { "rose", json_object_new_boolean(test->difference.value > 0) },
			   { "ratio", html_text(format_ratio(test).text) });
}

static struct json_object *describe_row(const struct study *trend, const struct study_row *row)
{
	struct json_object *points = json_object_new_array();

	for (unsigned int s = 0; s < trend->count; s++) {
		bool stepped = s && comparison_is_confirmed(&row->steps[s - 1]);

		json_object_array_add(
			points, HTML_OBJECT({ "mean", html_estimate(&row->test.sets[s].mean) },
					    { "runs", html_runs(row, s) },
					    { "step", stepped ? describe_change(&row->steps[s - 1])
							      : NULL }));
	}
	return HTML_OBJECT({ "label", html_text(row->label) },
			   { "whole", json_object_new_boolean(!row->name) },
			   { "unit", html_text(unit_name(trend, row)) }, { "points", points },
			   { "drift", row_drifts(row) ? describe_change(&row->test) : NULL });
}

static struct json_object *describe_set(const struct run_set *set)
{
	return HTML_OBJECT(
		{ "name", html_text(set->name) }, { "runs", html_number(set->runs->len) },
		{ "boots", set->boots_known ? html_number(set->design.boots) : NULL },
		{ "kernel", html_text(set->facts[FACT_RELEASE]) },
		{ "command", html_text(set->facts[FACT_COMMAND]) }, { "paths", html_paths(set) });
}

static struct json_object *describe_trend(const void *subject, const struct html_limits *limits)
{
	const struct study *trend = subject;
	g_autoptr(GPtrArray) headline = trend_headline(trend), notes = trend_explain(trend);
	g_autoptr(GPtrArray) lines = trend_lines(trend);
	struct json_object *sets = json_object_new_array(), *rows = json_object_new_array();
	unsigned int shown = MIN(lines->len, limits->rows);

	for (unsigned int s = 0; s < trend->count; s++)
		json_object_array_add(sets, describe_set(trend->sets[s]));
	for (unsigned int i = 0; i < shown; i++)
		json_object_array_add(rows, describe_row(trend, lines->pdata[i]));
	return HTML_OBJECT({ "version", html_text(LPROF_VERSION) },
			   { "by", html_text(trend->label) },
			   { "title", html_text(rows_title(trend)) }, { "sets", sets },
			   { "rows", rows }, { "omitted", html_number(lines->len - shown) },
			   { "headline", html_sentences(headline) },
			   { "warnings", html_sentences(trend->warnings) },
			   { "notes", html_sentences(notes) });
}

void html_write_trend(const struct study *trend, FILE *out)
{
	html_page_write(trend_script, describe_trend, trend, out);
}
