#include "profiler/compare/diff_words.h"

#include <math.h>

#include "profiler/compare/rename.h"

struct tally {
	unsigned int verdicts[VERDICT_UNCHANGED + 1]; /* but for the open ones */
	unsigned int open, hidden;
};

static struct tally count_rows(const struct study *diff)
{
	struct tally tally = { 0 };

	for (unsigned int i = 0; i < diff->rows->len; i++) {
		const struct study_row *row = diff->rows->pdata[i];

		if (comparison_is_open(&row->test))
			tally.open++;
		else
			tally.verdicts[row->test.verdict]++;
		tally.hidden += !study_shows(diff, row);
	}
	return tally;
}

char *diff_summary(const struct study *diff)
{
	const char *rows = diff->options.lock_parent ? "Lock callers" : "Functions";
	struct tally tally = count_rows(diff);
	GString *text = g_string_new(NULL);

	if (!diff->rows->len)
		g_string_printf(text, "%s: none on either side", rows);
	else if (design_is_single(&diff->design))
		g_string_printf(text, "%s: %u unconfirmed", rows,
				tally.verdicts[VERDICT_UNCONFIRMED]);
	else
		g_string_printf(text, "%s: %u regressed, %u improved", rows,
				tally.verdicts[VERDICT_REGRESSED],
				tally.verdicts[VERDICT_IMPROVED]);
	if (tally.open)
		g_string_append_printf(text, ", %u open", tally.open);
	if (diff->rows->len)
		g_string_append_printf(text, ", %u unchanged", tally.verdicts[VERDICT_UNCHANGED]);
	return g_string_free(g_string_append_c(text, '.'), false);
}

static void explain_rename(const struct rename *rename, GPtrArray *sentences)
{
	const char *from = rename->from->name.symbol, *to = rename->to->name.symbol;
	g_autofree char *alias = g_strconcat(from, "=", to, NULL);
	g_autofree char *quoted = g_shell_quote(alias);
	bool plain = !alias[strspn(alias, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:=")];

	note_add(sentences,
		 "%s rename: lock time left %s and appeared in %s; %s. To match them: --alias %s",
		 rename->likely ? "A likely" : "A possible", from, to,
		 rename->likely ? "their outer frames agree" : "the chains are too short to tell",
		 plain ? alias : quoted);
}

static const char *tested(const struct study *diff)
{
	if (diff->options.normalize == NORMALIZE_TIME)
		return "the time in a run";
	if (diff->options.normalize == NORMALIZE_WORK)
		return "the time for each operation";
	return diff->waits ? "the waiting, as a share of all CPUs' time"
			   : "the share of non-idle time";
}

void diff_explain(const struct study *diff, GPtrArray *sentences)
{
	const char *repeats = design_has_one_boot(&diff->design) ? "runs" : "boots";
	g_autoptr(GArray) renames = renames_find(diff);
	struct tally tally = count_rows(diff);

	for (unsigned int i = 0; i < renames->len; i++)
		explain_rename(&g_array_index(renames, struct rename, i), sentences);
	for (unsigned int i = 0; i < diff->notes->len; i++)
		note_add(sentences, "%s", (const char *)diff->notes->pdata[i]);

	note_add(sentences, "Change and ratio are of %s (--normalize %s). Intervals are %g%%.",
		 tested(diff), normalize_names[diff->options.normalize], 100 - 100 * ROW_LEVEL);
	if (tally.verdicts[VERDICT_UNCONFIRMED] || diff->total->test.verdict == VERDICT_UNCONFIRMED)
		note_add(sentences, "unconfirmed (N): about N %s a side would confirm it.",
			 repeats);
	if (tally.open || comparison_is_open(&diff->total->test))
		note_add(sentences,
			 "open (N): among this many rows it may be chance. About N %s a side would "
			 "confirm it.",
			 repeats);
	if (tally.verdicts[VERDICT_UNCHANGED] || diff->total->test.verdict == VERDICT_UNCHANGED)
		note_add(sentences, "unchanged <Rx: R times is the smallest change that these runs "
				    "could have detected.");
	if (tally.hidden)
		note_add(sentences,
			 "Rows not shown, under %g%% and with no confirmed change: %u. "
			 "--percent-limit 0 shows them.",
			 diff->options.percent_limit, tally.hidden);
}

struct number_text format_text(const char *format, ...)
{
	struct number_text ret;
	va_list args;

	va_start(args, format);
	vsnprintf(ret.text, sizeof(ret.text), format, args);
	va_end(args);
	return ret;
}

struct number_text diff_verdict(const struct comparison *test)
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
	/* Rounded up, so that it never claims too much. */
	return format_text("%s <%.2gx", name,
			   test->detectable < 9.9 ? ceil(test->detectable * 10) / 10
						  : MIN(ceil(test->detectable), 99));
}
