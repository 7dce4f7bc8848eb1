#include "profiler/compare/diff/print.h"

#include "profiler/compare/diff/words.h"
#include "profiler/compare/print_html.h"

HTML_EMBED(diff_script, HTML_FILE("compare/units.js") HTML_FILE("compare/diff/diff.js"));

struct comparison_page {
	const struct study *diff;
	struct flame *flame;
};

static struct json_object *describe_runs(const struct study_row *row, enum side side)
{
	return HTML_OBJECT({ "runs", html_runs(row, side) },
			   { "mean", html_estimate(&row->test.sets[side].mean) });
}

static struct json_object *describe_row(const struct study *diff, const struct study_row *row)
{
	if (!row)
		return NULL;
	return HTML_OBJECT(
		{ "label", html_text(diff_label(diff, row)) },
		{ "symbol",
		  html_text(row->name ? weights_top(row->cells[row->cells[NEW].amount ? NEW : BASE]
							    .symbols)
				      : NULL) },
		{ "unit", html_text(unit_name(diff, row)) }, { "base", describe_runs(row, BASE) },
		{ "new", describe_runs(row, NEW) },
		{ "difference", html_estimate(&row->test.difference) },
		{ "verdictText", html_text(diff_verdict(row).text) },
		{ "verdict", html_text(verdict_name(row->test.verdict)) });
}

static struct json_object *describe_side(const struct run_set *side)
{
	struct json_object *facts = json_object_new_object();

	for (unsigned int i = 0; i < FACTS; i++)
		json_object_object_add(facts, fact_names[i], html_text(side->facts[i]));
	return HTML_OBJECT({ "name", html_text(side->name) }, { "paths", html_paths(side) },
			   { "runs", html_number(side->runs->len) }, { "facts", facts },
			   { "boots", side->boots_known ? html_number(side->design.boots) : NULL },
			   { "samples", html_number(side->samples) },
			   { "throughput", html_number(side->throughput) },
			   { "cutOff", html_number(side->cut_off) },
			   { "lost", html_number(side->lost) });
}

static struct json_object *describe_group(const struct study *diff, const struct row_group *group,
					  unsigned int limit)
{
	struct json_object *rows = json_object_new_array();
	unsigned int count = 0;

	for (unsigned int i = 0; i < group->rows->len; i++) {
		if (diff_shows(diff, group->rows->pdata[i]) && ++count <= limit)
			json_object_array_add(rows, describe_row(diff, group->rows->pdata[i]));
	}
	return HTML_OBJECT({ "name", html_text(group->class_name) },
			   { "total", describe_row(diff, group->total) }, { "rows", rows },
			   { "omitted", html_number(count - MIN(count, limit)) });
}

static struct json_object *describe_diff(const void *subject, const struct html_limits *limits)
{
	const struct comparison_page *page = subject;
	const struct study *diff = page->diff;
	g_autoptr(GPtrArray) headline = diff_headline(diff), notes = diff_explain(diff);
	struct json_object *groups = json_object_new_array();

	for (unsigned int g = 0; g < diff_group_count(diff); g++) {
		struct row_group group = diff_group(diff, g);

		if (diff_shows_group(&group))
			json_object_array_add(groups, describe_group(diff, &group, limits->rows));
	}
	return HTML_OBJECT(
		{ "version", html_text(LPROF_VERSION) }, { "title", html_text(rows_title(diff)) },
		{ "byCaller", json_object_new_boolean(diff->options.lock_parent) },
		{ "waits", json_object_new_boolean(diff->waits) },
		{ "base", describe_side(diff->sets[BASE]) },
		{ "new", describe_side(diff->sets[NEW]) }, { "groups", groups },
		{ "throughput", describe_row(diff, diff->throughput) },
		{ "cpuTime", describe_row(diff, diff->cpu_time) },
		{ "cpuTitle", html_text(diff->cpu_time ? diff_cpu_time_title(diff) : NULL) },
		{ "headline", html_sentences(headline) },
		{ "warnings", html_sentences(diff->warnings) }, { "notes", html_sentences(notes) },
		{ "flame", html_flame(page->flame, limits->frames) });
}

static void add_stacks(struct flame *flame, const struct study *diff, enum side s, unsigned int run)
{
	const struct design_set *design = &diff->design->sets[s];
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
