#include "profiler/compare/diff_print.h"

#include "profiler/compare/diff_words.h"
#include "profiler/output/html/page.h"

HTML_EMBED(diff_script, HTML_FILE("compare/diff.js"));

struct comparison_page {
	const struct study *diff;
	struct flame *flame;
};

static struct json_object *describe_estimate(const struct estimate *estimate)
{
	return HTML_NUMBERS(estimate->value, estimate->low, estimate->high);
}

static struct json_object *describe_runs(const struct study *diff, const struct study_row *row,
					 enum side side)
{
	struct json_object *runs = json_object_new_array();

	for (unsigned int i = 0; i < diff->sets[side]->runs->len; i++)
		json_object_array_add(runs, html_number(study_value(diff, row, side, i)));
	return HTML_OBJECT({ "runs", runs },
			   { "mean", describe_estimate(&row->test.sets[side].mean) });
}

static struct json_object *describe_row(const struct study *diff, const struct study_row *row)
{
	return HTML_OBJECT({ "symbol", html_text(row->name.symbol) },
			   { "dso", html_text(row->name.dso) },
			   { "base", describe_runs(diff, row, BASE) },
			   { "new", describe_runs(diff, row, NEW) },
			   { "difference", describe_estimate(&row->test.difference) },
			   { "verdictText", html_text(diff_verdict(&row->test).text) },
			   { "verdict", html_text(verdict_name(row->test.verdict)) });
}

static struct json_object *describe_side(const struct run_set *side)
{
	struct json_object *facts = json_object_new_object(), *paths = json_object_new_array();

	for (unsigned int i = 0; i < FACTS; i++)
		json_object_object_add(facts, fact_names[i], html_text(side->facts[i]));
	for (unsigned int i = 0; i < side->runs->len; i++)
		json_object_array_add(paths, html_text(set_run(side, i)->path));
	return HTML_OBJECT(
		{ "name", html_text(side->name) }, { "paths", paths }, { "facts", facts },
		{ "boots", side->boots_known ? html_number(side->design.boots) : NULL },
		{ "samples", html_number(side->samples) },
		{ "throughput", html_number(side->throughput) },
		{ "cutOff", html_number(side->cut_off) }, { "lost", html_number(side->lost) });
}

static struct json_object *describe_diff(const void *subject, const struct html_limits *limits)
{
	const struct comparison_page *page = subject;
	const struct study *diff = page->diff;
	g_autoptr(GPtrArray) explanations = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *summary = diff_summary(diff);
	struct json_object *rows = json_object_new_array(), *notes = json_object_new_array();
	struct json_object *warnings = json_object_new_array();
	unsigned int count = 0;

	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (study_shows(diff, diff->rows->pdata[i]) && ++count <= limits->rows)
			json_object_array_add(rows, describe_row(diff, diff->rows->pdata[i]));
	}
	diff_explain(diff, explanations);
	html_add_sentences(notes, explanations);
	html_add_sentences(warnings, diff->warnings);
	return HTML_OBJECT({ "version", html_text(LPROF_VERSION) },
			   { "normalize", html_text(normalize_names[diff->options.normalize]) },
			   { "byCaller", json_object_new_boolean(diff->options.lock_parent) },
			   { "waits", json_object_new_boolean(diff->waits) },
			   { "inNs", json_object_new_boolean(diff->sets[BASE]->in_ns) },
			   { "base", describe_side(diff->sets[BASE]) },
			   { "new", describe_side(diff->sets[NEW]) },
			   { "total", describe_row(diff, diff->total) }, { "rows", rows },
			   { "omitted", html_number(count - MIN(count, limits->rows)) },
			   { "summary", html_text(summary) }, { "warnings", warnings },
			   { "notes", notes }, { "unjudged", html_text(diff->unjudged) },
			   { "flame", html_flame(page->flame, limits->frames) });
}

static void add_stacks(struct flame *flame, const struct study *diff, enum side s, unsigned int run)
{
	const struct design_set *design = &diff->design.sets[s];
	g_autoptr(GList) stacks = stacks_list(diff->sets[s]->series[run]->stacks);

	for (const GList *at = stacks; at; at = at->next) {
		const struct stack *stack = at->data;
		g_autofree const char **names = g_new(const char *, stack->depth);
		double value = stack->amount / design->divisor[run] / design->runs;
		struct flame_amount amount = { .value = s == NEW ? value : 0,
					       .baseline = s == BASE ? value : 0 };

		for (unsigned int i = 0; i < stack->depth; i++)
			names[i] = study_name(diff, s, stack->names[i]);
		flame_add_path(flame, names, stack->depth, stack->lock_frames, amount);
	}
}

void html_write_diff(const struct study *diff, FILE *out)
{
	g_autoptr(Flame) flame = flame_create();

	for (int s = 0; s < SIDES; s++) {
		for (unsigned int i = 0; i < diff->sets[s]->runs->len; i++)
			add_stacks(flame, diff, s, i);
	}
	html_page_write(diff_script, describe_diff, &(struct comparison_page){ diff, flame }, out);
}
