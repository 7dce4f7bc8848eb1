/* What a trend says in words. */
#include "profiler/compare/print.h"
#include "profiler/compare/trend/trend.h"

/* So many rows get a sentence, or a place in one. The table marks the rest. */
#define TOLD_MAX 6
#define GROWING_MAX 3

static void append_set(GString *text, const struct study *trend, unsigned int s)
{
	if (trend->label && trend->sets[s]->number > 0)
		g_string_append_printf(text, "%s=", trend->label);
	g_string_append(text, trend->sets[s]->name);
}

static const char *verb(const struct study *trend, const struct study_row *row,
			const struct comparison *test)
{
	if (row == trend->throughput)
		return test->verdict == VERDICT_REGRESSED ? "fell" : "rose";
	return verdict_name(test->verdict);
}

static void tell_of_row(const struct study *trend, const struct study_row *row,
			GPtrArray *sentences)
{
	g_autoptr(GString) text = g_string_new(row == trend->throughput ? "Throughput"
					       : row == trend->total	? "All lock time"
									: row->label);
	unsigned int count = row_drifts(row), told = 0;

	for (unsigned int s = 0; s + 1 < trend->count; s++)
		count += comparison_is_confirmed(&row->steps[s]);
	for (unsigned int s = 0; s + 1 < trend->count; s++) {
		if (!comparison_is_confirmed(&row->steps[s]))
			continue;
		g_string_append_printf(text, "%s%s between ", told ? list_joint(told, count) : " ",
				       verb(trend, row, &row->steps[s]));
		append_set(text, trend, s);
		g_string_append_printf(text, " and %s (%s)", trend->sets[s + 1]->name,
				       format_ratio(&row->steps[s]).text);
		told++;
	}
	if (row_drifts(row))
		g_string_append_printf(
			text, "%s drifted %s over the whole series (%s)", told ? " and" : "",
			row->test.ratio.value > 1 ? "up" : "down", format_ratio(&row->test).text);
	note_add(sentences, "%s.", text->str);
}

static void tell_of_scaling(const struct study *trend, struct scaling scaling, GPtrArray *sentences)
{
	static const char *const openings[] = {
		[SCALING_UNCLEAR] =
			"These runs vary too much to tell whether throughput scales beyond ",
		[SCALING_STOPS] = "Throughput stops scaling at ",
		[SCALING_GOES_ON] = "Throughput still scales at ",
	};
	g_autoptr(GString) text = g_string_new(openings[scaling.kind]);
	unsigned int last = trend->count - 1, from = scaling.stop < last ? scaling.stop : 0;

	append_set(text, trend, scaling.stop);
	note_add(sentences, "%s: at %s it is %s of that at %s.", text->str, trend->sets[last]->name,
		 format_times(row_mean(trend->throughput, last) / row_mean(trend->throughput, from))
			 .text,
		 trend->sets[from]->name);
}

static void tell_of_growth(const struct study *trend, GPtrArray *sentences)
{
	g_autoptr(GPtrArray) rows = trend_growing_rows(trend);
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned int count = MIN(rows->len, GROWING_MAX);

	for (unsigned int i = 0; i < count; i++) {
		const struct study_row *row = rows->pdata[i];

		g_string_append_printf(
			text, "%s%s (%s to %s)", list_joint(i, count), row->label,
			row_mean(row, 0) ? format_value(trend, row, row_mean(row, 0)).text : "0",
			format_value(trend, row, row_mean(row, trend->count - 1)).text);
	}
	if (count)
		note_add(sentences, "The cost for each operation grows most in %s.", text->str);
	else if (trend->options.normalize == NORMALIZE_WORK)
		note_add(sentences, "No lock's cost for each operation was found to grow.");
}

static const struct comparison *bluntest_step(const struct study_row *row)
{
	const struct comparison *step = row->steps;

	for (unsigned int s = 1; s + 1 < row->design->count; s++)
		step = row->steps[s].detectable > step->detectable ? &row->steps[s] : step;
	return step;
}

GPtrArray *trend_headline(const struct study *trend)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) lines = trend_lines(trend);
	struct scaling scaling = trend_scaling(trend);
	unsigned int changed = 0;

	if (trend->unjudged)
		note_add(sentences, "Not every step can be judged: %s.", trend->unjudged);
	if (scaling.kind != SCALING_NONE) {
		tell_of_scaling(trend, scaling, sentences);
		tell_of_growth(trend, sentences);
	}
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct study_row *row = lines->pdata[i];

		if (row != trend->cpu_time && row_has_news(row) && ++changed <= TOLD_MAX)
			tell_of_row(trend, row, sentences);
	}
	if (changed > TOLD_MAX)
		note_add(sentences, "Further rows that changed: %u.", changed - TOLD_MAX);
	if (!changed && !trend->unjudged)
		explain_no_change(bluntest_step(trend->total),
				  trend->throughput ? bluntest_step(trend->throughput) : NULL,
				  sentences);
	return sentences;
}

GPtrArray *trend_explain(const struct study *trend)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	unsigned int hidden = 0;

	for (unsigned int i = 0; i < trend->rows->len; i++) {
		const struct study_row *row = trend->rows->pdata[i];

		hidden += !study_shows(trend, row);
		for (unsigned int s = 1; s < trend->count; s++) {
			if (row->cells[s].moved_from)
				note_add(sentences,
					 "At %s, the time of %s came from %s, and together they "
					 "did not regress.",
					 trend->sets[s]->name, row->label,
					 row->cells[s].moved_from->label);
		}
	}
	notes_merge(sentences, trend->notes);
	note_add(sentences, "Lock values are %s (--normalize %s).%s%s", tested_quantity(trend),
		 normalize_names[trend->options.normalize],
		 trend->throughput ? " Throughput is in operations a second." : "",
		 !trend->cpu_time ? ""
		 : row_normalize(trend, trend->cpu_time) == NORMALIZE_WORK
			 ? " All CPU time is for each operation."
			 : " All CPU time is that of a run.");
	if (hidden)
		note_add(sentences,
			 "Rows not shown, under %g%% and with no confirmed change: %u. "
			 "--percent-limit 0 shows them.",
			 trend->options.percent_limit, hidden);
	return sentences;
}
