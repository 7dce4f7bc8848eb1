/* The diff as a table for a terminal, and as Markdown. */
#include <math.h>

#include "profiler/compare/diff/print.h"
#include "profiler/compare/diff/words.h"

#define SHARED_COMMAND_MAX 24

/* The rows of the header. */

static void add_pair(struct table *table, const char *title, const char *base, const char *new)
{
	if (!base && !new)
		return;
	table_cell(table, title);
	table_cell(table, base ?: "unknown");
	table_cell(table, new ?: "unknown");
}

/* Long commands are cut to fit, so the words that both begin with would hide where they differ. */
static void add_commands(struct table *table, const char *base, const char *new)
{
	size_t shared = 0;

	for (size_t i = 0; base && new &&base != new &&base[i] && base[i] == new[i]; i++)
		shared = base[i] == ' ' ? i : shared;
	if (shared <= SHARED_COMMAND_MAX) {
		add_pair(table, fact_names[FACT_COMMAND], base, new);
		return;
	}
	table_cell(table, fact_names[FACT_COMMAND]);
	table_cellf(table, "...%s", base + shared);
	table_cellf(table, "...%s", new + shared);
}

static char *describe_runs(const struct study *diff, enum side s)
{
	const struct run_set *side = diff->sets[s];
	const char *each = side->runs->len > 1 ? " each" : "";

	if (!side->boots_known)
		return g_strdup_printf("%u of %s%s, boot unknown", side->runs->len,
				       format_duration(side->duration_ns).text, each);
	if (s == NEW && design_has_one_boot(diff->design))
		return g_strdup_printf("%u of %s%s, in the same boot", side->runs->len,
				       format_duration(side->duration_ns).text, each);
	return g_strdup_printf("%u of %s%s, in %u boot%s", side->runs->len,
			       format_duration(side->duration_ns).text, each, side->design.boots,
			       side->design.boots == 1 ? "" : "s");
}

static char *describe_samples(const struct study *diff, enum side s)
{
	return g_strdup_printf("%s a run%s", format_count(llround(diff->sets[s]->samples)).text,
			       diff->waits ? "" : ", not idle");
}

static char *describe_gaps(const struct study *diff, enum side s)
{
	return g_strdup_printf("%.1f%% cut off, %.1f%% lost", 100 * diff->sets[s]->cut_off,
			       100 * diff->sets[s]->lost);
}

static char *describe_throughput(const struct study *diff, enum side s)
{
	double throughput = diff->sets[s]->throughput, base = diff->sets[BASE]->throughput;

	if (!throughput)
		return NULL;
	return g_strdup_printf("%s operations/s%s", format_amount(throughput, false).text,
			       s == NEW && base ? format_text(", %.2fx", throughput / base).text
						: "");
}

static struct table *header_table(const struct study *diff)
{
	const struct {
		const char *title;
		char *(*describe)(const struct study *diff, enum side s);
	} figures[] = {
		{ "runs", describe_runs },
		{ diff->waits ? "waits" : "samples", describe_samples },
		{ "missing", describe_gaps },
		{ "throughput", describe_throughput },
	};
	const struct run_set *base = diff->sets[BASE], *new = diff->sets[NEW];
	struct table *table = table_create();

	table_column(table, "", 0);
	table_column(table, "Base", COLUMN_SHRINK);
	table_column(table, "New", COLUMN_SHRINK);
	add_pair(table, "input", base->name, new->name);
	for (int fact = 0; fact < FACTS; fact++) {
		bool same = base->facts[fact] == new->facts[fact];
		/* These are long, and matter only to tell the sides apart. */
		bool lengthy = fact == FACT_BUILD || fact == FACT_MACHINE || fact == FACT_COMPILER;

		if (fact == FACT_COMMAND)
			add_commands(table, base->facts[fact], new->facts[fact]);
		else if (!same || !lengthy)
			add_pair(table, fact_names[fact], base->facts[fact], new->facts[fact]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		g_autofree char *base_text = figures[i].describe(diff, BASE);
		g_autofree char *new_text = figures[i].describe(diff, NEW);

		add_pair(table, figures[i].title, base_text, new_text);
	}
	return table;
}

/* The rows of the comparison. */

static double largest_mean(const struct study_row *row)
{
	return fmax(row->test.sets[BASE].mean.value, row->test.sets[NEW].mean.value);
}

static struct scale change_scale(const struct study *diff)
{
	double largest = largest_mean(diff->total);

	if (diff->options.normalize == NORMALIZE_SHARE)
		return (struct scale){ 0.01, "points" };
	for (unsigned int i = 0; i < diff->rows->len; i++)
		largest = fmax(largest, largest_mean(diff->rows->pdata[i]));
	for (unsigned int i = 0; i < diff->class_count; i++)
		largest = fmax(largest, largest_mean(diff->classes[i].total));
	/* The largest may take four digits, so that the small ones keep theirs. */
	return choose_scale(largest / 10, diff->sets[BASE]->in_ns);
}

static void add_change(struct table *table, const struct estimate *change, double divisor)
{
	double value = change->value / divisor;
	double low = change->low / divisor, high = change->high / divisor;
	double widest = fmax(fabs(low), fabs(high));
	int places = (widest < 99.95) + (widest < 0.995);

	table_cellf(table, "%+.*f [%.*f,%.*f]", places, value, places, low, places, high);
}

static void add_row(struct table *table, const struct study *diff, const struct study_row *row,
		    double divisor, bool times, const char *indent)
{
	bool per_operation = diff->options.normalize == NORMALIZE_WORK;

	table_cell(table, diff_verdict(row).text);
	table_colour(table, verdict_colour(&row->test));
	for (int s = 0; s < SIDES; s++)
		table_cell(table, format_share(row->cells[s].share).text);
	for (int s = 0; times && s < SIDES; s++)
		table_cell(table,
			   format_amount(per_operation ? row_mean(row, s) : row->cells[s].amount,
					 diff->sets[s]->in_ns)
				   .text);
	add_change(table, &row->test.difference, divisor);
	table_cell(table, format_ratio(&row->test).text);
	table_cellf(table, "%s%s", indent, diff_label(diff, row));
}

static struct table *rows_table(const struct study *diff, bool times)
{
	bool per_operation = diff->options.normalize == NORMALIZE_WORK;
	struct scale scale = change_scale(diff);
	struct table *table = table_create();

	table_column(table, "Verdict", 0);
	table_column(table, "Base", COLUMN_NUMBER);
	table_column(table, "New", COLUMN_NUMBER);
	if (times) {
		table_column(table, per_operation ? "Base/op" : "Base/run", COLUMN_NUMBER);
		table_column(table, per_operation ? "New/op" : "New/run", COLUMN_NUMBER);
	}
	table_column(table, format_text("Change%s%s", *scale.name ? ", " : "", scale.name).text,
		     COLUMN_NUMBER);
	table_column(table, "Ratio", COLUMN_NUMBER);
	table_column(table, rows_title(diff), COLUMN_SHRINK);

	for (unsigned int g = 0; g < diff_group_count(diff); g++) {
		struct row_group group = diff_group(diff, g);

		if (!diff_shows_group(&group))
			continue;
		add_row(table, diff, group.total, scale.divisor, times, "");
		for (unsigned int i = 0; i < group.rows->len; i++) {
			if (diff_shows(diff, group.rows->pdata[i]))
				add_row(table, diff, group.rows->pdata[i], scale.divisor, times,
					g ? "  " : "");
		}
	}
	return table;
}

static void add_whole_run(struct table *table, const struct study *diff,
			  const struct study_row *row, const char *title)
{
	const struct estimate *ratio = &row->test.ratio;

	table_cell(table, format_verdict(&row->test).text);
	table_colour(table, verdict_colour(&row->test));
	for (int s = 0; s < SIDES; s++)
		table_cell(table, format_value(diff, row, row_mean(row, s)).text);
	table_cell(table, format_times(ratio->value).text);
	table_cellf(table, "%s to %s", format_times(ratio->low).text,
		    format_times(ratio->high).text);
	table_cell(table, title);
}

/* NULL if there is neither a throughput nor CPU time. */
static struct table *whole_runs_table(const struct study *diff)
{
	if (!diff->throughput && !diff->cpu_time)
		return NULL;

	struct table *table = table_create();

	table_column(table, "Verdict", 0);
	table_column(table, "Base", COLUMN_NUMBER);
	table_column(table, "New", COLUMN_NUMBER);
	table_column(table, "Ratio", COLUMN_NUMBER);
	table_column(table, "Its interval", COLUMN_NUMBER);
	table_column(table, "Whole run", COLUMN_SHRINK);
	if (diff->throughput)
		add_whole_run(table, diff, diff->throughput, "operations a second");
	if (diff->cpu_time)
		add_whole_run(table, diff, diff->cpu_time, diff_cpu_time_title(diff));
	return table;
}

void diff_print_table(const struct study *diff, const struct table_style *style, FILE *out)
{
	struct table_style page = { style->width ?: PAGE_WIDTH, style->colour };
	g_autoptr(Table) header = header_table(diff), whole = whole_runs_table(diff);
	/* On a narrow terminal, names matter more than times. */
	g_autoptr(Table) rows = rows_table(diff, page.width >= PAGE_WIDTH);
	g_autoptr(GPtrArray) verdict = diff_headline(diff), notes = diff_explain(diff);

	print_sentences("", verdict, page.width, out);
	print_sentences("Warning:", diff->warnings, page.width, out);
	if (whole) {
		table_print(whole, style, out);
		fputc('\n', out);
	}
	table_print(rows, style, out);
	fputc('\n', out);
	print_sentences("", notes, page.width, out);
	table_print(header, &page, out);
}

void diff_print_markdown(const struct study *diff, FILE *out)
{
	g_autoptr(Table) header = header_table(diff), whole = whole_runs_table(diff);
	g_autoptr(Table) rows = rows_table(diff, true);
	g_autoptr(GPtrArray) verdict = diff_headline(diff), notes = diff_explain(diff);

	print_markdown_sentences("Verdict", verdict, out);
	print_markdown_sentences("Warnings", diff->warnings, out);
	if (whole) {
		table_print_markdown(whole, out);
		fputc('\n', out);
	}
	table_print_markdown(rows, out);
	fputc('\n', out);
	print_markdown_sentences("Notes", notes, out);
	table_print_markdown(header, out);
}
