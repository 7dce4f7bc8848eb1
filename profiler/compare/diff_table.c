/* The diff as a table for a terminal, and as Markdown. */
#include <math.h>

#include "profiler/compare/diff_print.h"
#include "profiler/compare/diff_words.h"
#include "profiler/model/frame.h"

/* The header and the sentences keep to this, and so do rows with names of ordinary length. */
#define PAGE_WIDTH 100
#define HANGING_INDENT 2

/* What the change column counts in, so that all its rows are on one scale. */
struct scale {
	double divisor;
	const char *name;
};

/* For three digits, or two decimals. */
static int decimals(double value)
{
	return fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
}

static struct scale choose_scale(double value, bool in_ns)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const counts[] = { "", "k", "M", "G", "T" };
	size_t steps = in_ns ? G_N_ELEMENTS(times) : G_N_ELEMENTS(counts), step = 0;
	double divisor = 1;

	for (; step + 1 < steps && value / divisor >= 999.5; step++)
		divisor *= 1000;
	return (struct scale){ divisor, (in_ns ? times : counts)[step] };
}

static struct number_text format_amount(double value, bool in_ns)
{
	struct scale scale = choose_scale(value, in_ns);

	if (!value)
		return format_text("-");
	value /= scale.divisor;
	return format_text("%.*f%s%s", decimals(value), value, in_ns ? " " : "", scale.name);
}

static struct number_text format_share(double share)
{
	return share ? format_text("%.*f%%", decimals(100 * share), 100 * share) : format_text("-");
}

static struct number_text format_ratio(const struct study_row *row)
{
	double base = row->test.sets[BASE].mean.value, new = row->test.sets[NEW].mean.value;

	if (!base || !new)
		return format_text("%s", new ? "new" : base ? "gone" : "-");
	return format_text("%.*fx", decimals(new / base), new / base);
}

/* The rows of the header. */

static void add_pair(struct table *table, const char *title, const char *base, const char *new)
{
	if (!base && !new)
		return;
	table_cell(table, title);
	table_cell(table, base ?: "unknown");
	table_cell(table, new ?: "unknown");
}

static const char *plural(unsigned int count)
{
	return count == 1 ? "" : "s";
}

static char *describe_runs(const struct study *diff, enum side s)
{
	const struct run_set *side = diff->sets[s];
	const char *each = side->runs->len > 1 ? " each" : "";

	if (!side->boots_known)
		return g_strdup_printf("%u of %s%s, boot unknown", side->runs->len,
				       format_duration(side->duration_ns).text, each);
	if (s == NEW && design_has_one_boot(&diff->design))
		return g_strdup_printf("%u of %s%s, in the same boot", side->runs->len,
				       format_duration(side->duration_ns).text, each);
	return g_strdup_printf("%u of %s%s, in %u boot%s", side->runs->len,
			       format_duration(side->duration_ns).text, each, side->design.boots,
			       plural(side->design.boots));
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

		/* These two are long, and matter only to tell the sides apart. */
		if (!same || (fact != FACT_BUILD && fact != FACT_MACHINE))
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

static enum colour verdict_colour(const struct comparison *test)
{
	return test->verdict == VERDICT_REGRESSED  ? COLOUR_BAD
	       : test->verdict == VERDICT_IMPROVED ? COLOUR_GOOD
	       : test->runs_needed		   ? COLOUR_NONE
						   : COLOUR_DIM;
}

static void add_row(struct table *table, const struct study *diff, const struct study_row *row,
		    double divisor, bool times)
{
	bool per_operation = diff->options.normalize == NORMALIZE_WORK;

	table_cell(table, diff_verdict(&row->test).text);
	table_colour(table, verdict_colour(&row->test));
	for (int s = 0; s < SIDES; s++)
		table_cell(table, format_share(row->cells[s].share).text);
	for (int s = 0; times && s < SIDES; s++)
		table_cell(table, format_amount(per_operation ? row->test.sets[s].mean.value
							      : row->cells[s].amount,
						diff->sets[s]->in_ns)
					  .text);
	add_change(table, &row->test.difference, divisor);
	table_cell(table, format_ratio(row).text);

	if (!row->name.symbol)
		table_cell(table, TOTAL_NAME);
	else if (g_str_has_prefix(row->name.dso, "[kernel.") &&
		 strcmp(row->name.symbol, UNKNOWN_NAME) != 0)
		table_cell(table, row->name.symbol);
	else
		table_cellf(table, "%s in %s", row->name.symbol, row->name.dso);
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
	table_column(table, diff->options.lock_parent ? "Lock caller" : "Function", COLUMN_SHRINK);

	add_row(table, diff, diff->total, scale.divisor, times);
	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (study_shows(diff, diff->rows->pdata[i]))
			add_row(table, diff, diff->rows->pdata[i], scale.divisor, times);
	}
	return table;
}

/* An option and all after it stay on one line, to be copied. */
static void print_wrapped(const char *sentence, unsigned int width, FILE *out)
{
	g_autofree char *safe = text_safe(sentence);
	unsigned int column = 0;

	for (char *rest = safe; rest;) {
		const char *word =
			strsep(&rest, g_str_has_prefix(rest, "--alias ") && column ? "" : " ");

		if (column && column + 1 + text_width(word) > width)
			column = fprintf(out, "\n%*s", HANGING_INDENT, "") - 1;
		else if (column)
			column += fprintf(out, " ");
		fputs(word, out);
		column += text_width(word);
	}
	fputc('\n', out);
}

static GPtrArray *labelled_warnings(const struct study *diff)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < diff->warnings->len; i++)
		note_add(sentences, "Warning: %s", (const char *)diff->warnings->pdata[i]);
	return sentences;
}

static GPtrArray *explanations(const struct study *diff)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	diff_explain(diff, sentences);
	return sentences;
}

static void print_sentences(const GPtrArray *sentences, unsigned int width, FILE *out)
{
	if (sentences->len)
		fputc('\n', out);
	for (unsigned int i = 0; i < sentences->len; i++)
		print_wrapped(sentences->pdata[i], width, out);
}

void diff_print_table(const struct study *diff, const struct table_style *style, FILE *out)
{
	struct table_style page = { style->width ?: PAGE_WIDTH, style->colour };
	/* On a narrow terminal, names matter more than times. */
	g_autoptr(Table) header = header_table(diff),
			 rows = rows_table(diff, page.width >= PAGE_WIDTH);
	g_autoptr(GPtrArray) warnings = labelled_warnings(diff), notes = explanations(diff);
	g_autofree char *summary = diff_summary(diff);

	table_print(header, &page, out);
	print_sentences(warnings, MIN(page.width, PAGE_WIDTH), out);
	fprintf(out, "\n%s\n\n", summary);
	table_print(rows, style, out);
	print_sentences(notes, MIN(page.width, PAGE_WIDTH), out);
}

/* As a table, whose cells are escaped: sentences hold untrusted names. */
static void print_markdown_sentences(const char *title, const GPtrArray *sentences, FILE *out)
{
	g_autoptr(Table) table = table_create();

	if (!sentences->len)
		return;
	table_column(table, title, 0);
	for (unsigned int i = 0; i < sentences->len; i++)
		table_cell(table, sentences->pdata[i]);
	fputc('\n', out);
	table_print_markdown(table, out);
}

void diff_print_markdown(const struct study *diff, FILE *out)
{
	g_autoptr(Table) header = header_table(diff), rows = rows_table(diff, true);
	g_autoptr(GPtrArray) notes = explanations(diff);
	g_autofree char *summary = diff_summary(diff);

	table_print_markdown(header, out);
	print_markdown_sentences("Warnings", diff->warnings, out);
	fprintf(out, "\n**%s**\n\n", summary);
	table_print_markdown(rows, out);
	print_markdown_sentences("Notes", notes, out);
}
