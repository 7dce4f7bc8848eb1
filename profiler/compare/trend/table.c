/* The trend as a table for a terminal, and as Markdown. */
#include "profiler/compare/print.h"
#include "profiler/compare/trend/trend.h"

/* What a set's column takes at least, and what is kept for the names. */
#define VALUE_WIDTH 9
#define NAME_WIDTH 36
#define COLUMN_GAP 2

#define KEY "+ and - mark a confirmed rise or fall from the set before."

static void add_value(struct table *table, const struct study *trend, const struct study_row *row,
		      unsigned int s)
{
	const struct comparison *step = s ? &row->steps[s - 1] : NULL;
	bool marked = step && comparison_is_confirmed(step);

	table_cellf(table, "%s%s",
		    !marked			 ? ""
		    : step->difference.value > 0 ? "+ "
						 : "- ",
		    row_mean(row, s) ? format_value(trend, row, row_mean(row, s)).text : "0");
	if (marked)
		table_colour(table, verdict_colour(step));
}

static void add_repeats(struct table *table, const struct run_set *set)
{
	if (set->boots_known)
		table_cellf(table, "%u in %u", set->design.runs, set->design.boots);
	else
		table_cellf(table, "%u", set->design.runs);
}

/* The sets from @first up to @end. */
static struct table *values_table(const struct study *trend, const GPtrArray *lines,
				  unsigned int first, unsigned int end)
{
	struct table *table = table_create();
	bool drifts = false;

	for (unsigned int i = 0; i < lines->len; i++)
		drifts |= end == trend->count && row_drifts(lines->pdata[i]);
	table_column(table, trend->label ?: "", COLUMN_SHRINK);
	for (unsigned int s = first; s < end; s++)
		table_column(table, trend->sets[s]->name, COLUMN_NUMBER);
	if (drifts)
		table_column(table, "Drift", COLUMN_NUMBER);

	table_cell(table, "[runs in boots]");
	for (unsigned int s = first; s < end; s++)
		add_repeats(table, trend->sets[s]);
	if (drifts)
		table_cell(table, "");
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct study_row *row = lines->pdata[i];

		table_cell(table, row->label);
		for (unsigned int s = first; s < end; s++)
			add_value(table, trend, row, s);
		if (drifts)
			table_cell(table, row_drifts(row) ? format_ratio(&row->test).text : "");
	}
	return table;
}

/* Sets that do not fit beside each other go into a further table. */
static unsigned int sets_that_fit(const struct study *trend, unsigned int first, unsigned int width)
{
	unsigned int end = first, used = NAME_WIDTH;

	while (end < trend->count) {
		used += COLUMN_GAP + MAX(strlen(trend->sets[end]->name), VALUE_WIDTH);
		if (used > width && end > first)
			break;
		end++;
	}
	return end;
}

void trend_print_table(const struct study *trend, const struct table_style *style, FILE *out)
{
	g_autoptr(GPtrArray) verdict = trend_headline(trend), notes = trend_explain(trend);
	g_autoptr(GPtrArray) lines = trend_lines(trend);

	print_sentences("", verdict, style->width, out);
	print_sentences("Warning:", trend->warnings, style->width, out);
	for (unsigned int first = 0, end; first < trend->count; first = end) {
		end = sets_that_fit(trend, first, style->width ?: PAGE_WIDTH);

		g_autoptr(Table) table = values_table(trend, lines, first, end);

		table_print(table, style, out);
		fputc('\n', out);
	}
	note_add(notes, KEY);
	print_sentences("", notes, style->width, out);
}

void trend_print_markdown(const struct study *trend, FILE *out)
{
	g_autoptr(GPtrArray) verdict = trend_headline(trend), notes = trend_explain(trend);
	g_autoptr(GPtrArray) lines = trend_lines(trend);
	g_autoptr(Table) table = values_table(trend, lines, 0, trend->count);

	print_markdown_sentences("Verdict", verdict, out);
	print_markdown_sentences("Warnings", trend->warnings, out);
	table_print_markdown(table, out);
	fputc('\n', out);
	note_add(notes, KEY);
	print_markdown_sentences("Notes", notes, out);
}
