#include "profiler/compare/diff_print.h"

#include "profiler/compare/diff_words.h"
#include "profiler/output/html/page.h"

HTML_EMBED(diff_script, HTML_FILE("compare/diff.js"));

struct comparison_page {
	const struct diff *diff;
	struct flame *flame;
};

static struct json_object *describe_estimate(const struct estimate *estimate)
{
	return HTML_NUMBERS(estimate->value, estimate->low, estimate->high);
}

static struct json_object *describe_runs(const struct diff *diff, const struct diff_row *row,
					 enum side side)
{
	return HTML_OBJECT({ "runs", html_numbers(row->values[side], diff->sides[side].runs) },
			   { "mean", describe_estimate(&row->test.mean[side]) });
}

static struct json_object *describe_row(const struct diff *diff, const struct diff_row *row)
{
	return HTML_OBJECT({ "symbol", html_text(row->symbol) }, { "dso", html_text(row->dso) },
			   { "base", describe_runs(diff, row, BASE) },
			   { "new", describe_runs(diff, row, NEW) },
			   { "difference", describe_estimate(&row->test.difference) },
			   { "verdictText", html_text(diff_verdict(&row->test).text) },
			   { "verdict", html_text(verdict_name(row->test.verdict)) });
}

static struct json_object *describe_side(const struct diff_side *side)
{
	struct json_object *facts = json_object_new_object(), *paths = json_object_new_array();

	for (unsigned int i = 0; i < FACTS; i++)
		json_object_object_add(facts, diff_fact_names[i], html_text(side->facts[i]));
	for (unsigned int i = 0; i < side->runs; i++)
		json_object_array_add(paths, html_text(side->paths->pdata[i]));
	return HTML_OBJECT(
		{ "name", html_text(side->name) }, { "paths", paths }, { "facts", facts },
		{ "boots", side->boots_known ? html_number(side->boots) : NULL },
		{ "samples", html_number(side->samples) },
		{ "throughput", html_number(side->throughput) },
		{ "cutOff", html_number(side->cut_off) }, { "lost", html_number(side->lost) });
}

static struct json_object *describe_diff(const void *subject, const struct html_limits *limits)
{
	const struct comparison_page *page = subject;
	const struct diff *diff = page->diff;
	g_autoptr(GPtrArray) explanations = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *summary = diff_summary(diff);
	struct json_object *rows = json_object_new_array(), *notes = json_object_new_array();
	struct json_object *warnings = json_object_new_array();
	unsigned int count = 0;

	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (diff_shows(diff, diff->rows->pdata[i]) && ++count <= limits->rows)
			json_object_array_add(rows, describe_row(diff, diff->rows->pdata[i]));
	}
	diff_explain(diff, explanations);
	html_add_sentences(notes, explanations);
	html_add_sentences(warnings, diff->warnings);
	return HTML_OBJECT({ "version", html_text(LPROF_VERSION) },
			   { "normalize", html_text(normalize_names[diff->options.normalize]) },
			   { "byCaller", json_object_new_boolean(diff_is_by_caller(diff)) },
			   { "waits", json_object_new_boolean(diff->waits) },
			   { "inNs", json_object_new_boolean(diff->sides[BASE].in_ns) },
			   { "base", describe_side(&diff->sides[BASE]) },
			   { "new", describe_side(&diff->sides[NEW]) },
			   { "total", describe_row(diff, diff->total) }, { "rows", rows },
			   { "omitted", html_number(count - MIN(count, limits->rows)) },
			   { "summary", html_text(summary) }, { "warnings", warnings },
			   { "notes", notes }, { "unjudged", html_text(diff->unjudged) },
			   { "flame", html_flame(page->flame, limits->frames) });
}

void html_write_diff(const struct diff *diff, FILE *out)
{
	g_autoptr(Flame) flame = flame_create();

	for (unsigned int i = 0; i < diff->stacks->len; i++) {
		const struct diff_stack *stack = diff->stacks->pdata[i];

		flame_add_path(flame, stack->names, stack->depth, stack->lock_frames,
			       (struct flame_amount){ .value = stack->value[NEW],
						      .baseline = stack->value[BASE] });
	}
	html_page_write(diff_script, describe_diff, &(struct comparison_page){ diff, flame }, out);
}
