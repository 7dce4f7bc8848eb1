#include "profiler/compare/print.h"

#include <math.h>

#define HANGING_INDENT 2

struct number_text format_text(const char *format, ...)
{
	struct number_text ret;
	va_list args;

	va_start(args, format);
	vsnprintf(ret.text, sizeof(ret.text), format, args);
	va_end(args);
	return ret;
}

/* For three digits, or two decimals. */
static int decimals(double value)
{
	return fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
}

struct scale choose_scale(double value, bool in_ns)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const counts[] = { "", "k", "M", "G", "T" };
	size_t steps = in_ns ? G_N_ELEMENTS(times) : G_N_ELEMENTS(counts), step = 0;
	double divisor = 1;

	for (; step + 1 < steps && value / divisor >= 999.5; step++)
		divisor *= 1000;
	return (struct scale){ divisor, (in_ns ? times : counts)[step] };
}

struct number_text format_amount(double value, bool in_ns)
{
	struct scale scale = choose_scale(value, in_ns);

	if (!value)
		return format_text("-");
	value /= scale.divisor;
	return format_text("%.*f%s%s", decimals(value), value, in_ns ? " " : "", scale.name);
}

struct number_text format_share(double share)
{
	return share ? format_text("%.*f%%", decimals(100 * share), 100 * share) : format_text("-");
}

struct number_text format_value(const struct study *study, const struct study_row *row,
				double value)
{
	if (row_normalize(study, row) == NORMALIZE_SHARE)
		return format_share(value);
	return format_amount(value, row != study->throughput && study->sets[0]->in_ns);
}

struct number_text format_times(double ratio)
{
	return isfinite(ratio) ? format_text("%.*fx", ratio < 0.0995 ? 3 : decimals(ratio), ratio)
			       : format_text("-");
}

struct number_text format_ratio(const struct comparison *test)
{
	if (test->ratio.value > 0 && isfinite(test->ratio.value))
		return format_times(test->ratio.value);
	if (test->verdict == VERDICT_UNCHANGED && !test->runs_needed)
		return format_text("-");
	return format_text("%s", test->ratio.value ? "new" : "gone");
}

struct number_text format_detectable(const struct comparison *test)
{
	return format_text("%.3gx", test->detectable < 9.9 ? ceil(test->detectable * 10) / 10
							   : ceil(test->detectable));
}

struct number_text format_verdict(const struct comparison *test)
{
	const char *name = comparison_is_open(test) ? "open" : verdict_name(test->verdict);

	if (test->runs_needed == RUNS_NEEDED_MAX)
		return format_text("%s (%u+)", name, test->runs_needed - 1);
	if (test->runs_needed)
		return format_text("%s (%u)", name, test->runs_needed);
	if (test->verdict != VERDICT_UNCHANGED)
		return format_text("%s", name);
	if (test->detectable >= 99.5)
		return format_text("too little data");
	return format_text("%s <%s", name, format_detectable(test).text);
}

enum colour verdict_colour(const struct comparison *test)
{
	return test->verdict == VERDICT_REGRESSED  ? COLOUR_BAD
	       : test->verdict == VERDICT_IMPROVED ? COLOUR_GOOD
	       : test->runs_needed		   ? COLOUR_NONE
						   : COLOUR_DIM;
}

const char *rows_title(const struct study *study)
{
	const struct sort_order *sort = &study->options.sort;

	if (sort->count == 1 + (sort_order_find(sort, "dso") >= 0) &&
	    sort_order_find(sort, "symbol") >= 0)
		return study->options.lock_parent ? "Lock caller" : "Function";
	return sort->count == 1 ? sort->keys[0]->title : "Row";
}

const char *tested_quantity(const struct study *study)
{
	if (study->options.normalize == NORMALIZE_TIME)
		return "the time in a run";
	if (study->options.normalize == NORMALIZE_WORK)
		return "the time for each operation";
	return study->waits ? "the waiting, as a share of all CPUs' time"
			    : "the share of non-idle time";
}

const char *list_joint(unsigned int index, unsigned int count)
{
	return !index ? "" : index + 1 < count ? ", " : " and ";
}

void explain_no_change(const struct comparison *locks, const struct comparison *throughput,
		       GPtrArray *sentences)
{
	g_autoptr(GString) text = g_string_new("No change was detected. ");

	if (locks->detectable >= 99.5)
		g_string_append(text,
				"There is too little lock time for these runs to show one in it");
	else
		g_string_append_printf(
			text,
			"The smallest that these runs could have detected is %s in all lock time",
			format_detectable(locks).text);
	if (throughput)
		g_string_append_printf(text,
				       locks->detectable >= 99.5
					       ? "; in throughput, the smallest that they could "
						 "have detected is %s"
					       : ", and %s in throughput",
				       format_detectable(throughput).text);
	note_add(sentences, "%s.", text->str);
}

/* An option and all after it stay on one line, to be copied. */
static void print_wrapped(const char *prefix, const char *sentence, unsigned int width, FILE *out)
{
	g_autofree char *safe = text_safe(sentence);
	unsigned int column = fprintf(out, "%s", prefix);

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

void print_sentences(const char *prefix, const GPtrArray *sentences, unsigned int width, FILE *out)
{
	for (unsigned int i = 0; i < sentences->len; i++)
		print_wrapped(prefix, sentences->pdata[i], MIN(width ?: PAGE_WIDTH, PAGE_WIDTH),
			      out);
	if (sentences->len)
		fputc('\n', out);
}

/* As a table, whose cells are escaped: sentences hold untrusted names. */
void print_markdown_sentences(const char *title, const GPtrArray *sentences, FILE *out)
{
	g_autoptr(Table) table = table_create();

	if (!sentences->len)
		return;
	table_column(table, title, 0);
	for (unsigned int i = 0; i < sentences->len; i++)
		table_cell(table, sentences->pdata[i]);
	table_print_markdown(table, out);
	fputc('\n', out);
}
