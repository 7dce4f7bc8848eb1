#include "profiler/compare/trend/trend.h"

#include <math.h>

/* Beside confirmed steps, a drift must make up this part of the line's rise. */
#define DRIFT_PART_MIN 0.5
/* Throughput scales for as long as doubling the label multiplies it by this much. */
#define DOUBLING_GAIN_MIN 1.25

bool row_drifts(const struct study_row *row)
{
	bool stepped = false;
	double rest = 0;

	if (row->design->count < 3 || !comparison_is_confirmed(&row->test))
		return false;
	for (unsigned int s = 0; s + 1 < row->design->count; s++) {
		double change = log(row->steps[s].ratio.value);
		bool confirmed = comparison_is_confirmed(&row->steps[s]);

		/* No line runs through a row that came or went. */
		if (confirmed && !isfinite(change))
			return false;
		stepped |= confirmed;
		rest += !confirmed && isfinite(change) ? change : 0;
	}
	return !stepped || rest / log(row->test.ratio.value) >= DRIFT_PART_MIN;
}

static bool has_step(const struct study_row *row, enum verdict verdict)
{
	for (unsigned int s = 0; s + 1 < row->design->count; s++) {
		if (row->steps[s].verdict == verdict)
			return true;
	}
	return false;
}

bool row_has_news(const struct study_row *row)
{
	return has_step(row, VERDICT_REGRESSED) || has_step(row, VERDICT_IMPROVED) ||
	       row_drifts(row);
}

static bool scales_beyond(const struct study *trend, unsigned int from)
{
	for (unsigned int to = from + 1; to < trend->count; to++) {
		double doublings = log2(trend->sets[to]->number / trend->sets[from]->number);

		if (row_mean(trend->throughput, to) >=
		    row_mean(trend->throughput, from) * pow(DOUBLING_GAIN_MIN, doublings))
			return true;
	}
	return false;
}

struct scaling trend_scaling(const struct study *trend)
{
	struct scaling scaling = { SCALING_NONE };
	unsigned int last = trend->count - 1;

	if (!trend->throughput || !(trend->sets[0]->number > 0))
		return scaling;
	for (unsigned int s = 0; s <= last; s++) {
		if (row_mean(trend->throughput, s) > row_mean(trend->throughput, scaling.peak))
			scaling.peak = s;
	}
	while (scaling.stop < last && scales_beyond(trend, scaling.stop))
		scaling.stop++;

	if (scaling.stop == last) {
		bool rose = trend->throughput->steps[last - 1].ratio.low > 1;

		scaling.kind = rose ? SCALING_GOES_ON : SCALING_UNCLEAR;
		scaling.stop -= !rose;
		return scaling;
	}

	/* It has stopped only if the intervals rule out growth in proportion. */
	const struct measurement *sets = trend->throughput->test.sets;
	bool certain = sets[last].mean.high / trend->sets[last]->number <
		       sets[scaling.stop].mean.low / trend->sets[scaling.stop]->number;

	scaling.kind = certain ? SCALING_STOPS : SCALING_UNCLEAR;
	return scaling;
}

static gint by_growth(gconstpointer left, gconstpointer right)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->test.difference.value, a->test.difference.value);
}

GPtrArray *trend_growing_rows(const struct study *trend)
{
	GPtrArray *rows = g_ptr_array_new();

	for (unsigned int i = 0; trend->options.normalize == NORMALIZE_WORK && i < trend->rows->len;
	     i++) {
		struct study_row *row = trend->rows->pdata[i];

		if (row->test.difference.value > 0 &&
		    (row->test.verdict == VERDICT_REGRESSED || has_step(row, VERDICT_REGRESSED)))
			g_ptr_array_add(rows, row);
	}
	g_ptr_array_sort(rows, by_growth);
	return rows;
}

static double highest_mean(const struct study_row *row)
{
	double highest = 0;

	for (unsigned int s = 0; s < row->design->count; s++)
		highest = fmax(highest, row_mean(row, s));
	return highest;
}

static gint by_importance(gconstpointer left, gconstpointer right)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;

	return row_has_news(b) - row_has_news(a)
		       ?: compare_numbers(highest_mean(b), highest_mean(a));
}

GPtrArray *trend_lines(const struct study *trend)
{
	GPtrArray *lines = g_ptr_array_new();

	for (unsigned int i = 0; i < trend->rows->len; i++) {
		if (study_shows(trend, trend->rows->pdata[i]))
			g_ptr_array_add(lines, trend->rows->pdata[i]);
	}
	g_ptr_array_sort(lines, by_importance);
	g_ptr_array_insert(lines, 0, trend->total);
	if (trend->cpu_time)
		g_ptr_array_insert(lines, 0, trend->cpu_time);
	if (trend->throughput)
		g_ptr_array_insert(lines, 0, trend->throughput);
	return lines;
}
