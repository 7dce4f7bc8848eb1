#include "profiler/compare/diff/words.h"

#include <math.h>

#include "profiler/compare/diff/rename.h"

/* A sentence names so many rows, and counts the rest. */
#define NAMES_MAX 12
/* Lock time kept pace with all CPU time if its share of that grew by less than this factor. */
#define PACE_MAX 1.15

struct number_text diff_verdict(const struct study_row *row)
{
	return cell_moved(&row->cells[NEW]) ? format_text("moved") : format_verdict(&row->test);
}

static bool shows_other_classes(const struct study *diff)
{
	for (unsigned int i = 0; i < diff->class_count; i++) {
		if (diff_shows_group(&diff->classes[i]))
			return true;
	}
	return false;
}

const char *diff_label(const struct study *diff, const struct study_row *row)
{
	return row == diff->total && shows_other_classes(diff) ? "[all spinlock time]" : row->label;
}

static const char *total_in_words(const struct study *diff, const struct row_group *group)
{
	if (!group->class_name)
		return shows_other_classes(diff) ? "All spinlock time" : "All lock time";
	return !strcmp(group->class_name, "sleep") ? "Time in sleeping locks"
						   : "Time in lock wrappers";
}

const char *diff_cpu_time_title(const struct study *diff)
{
	bool per_operation = row_normalize(diff, diff->cpu_time) == NORMALIZE_WORK;

	if (diff->sets[BASE]->in_ns)
		return per_operation ? "all CPU time for each operation" : "all CPU time in a run";
	return per_operation ? "all events for each operation" : "all events in a run";
}

/* "a (3.00x) and b (new)", or "" if no row has @verdict. */
static char *name_rows(const GPtrArray *rows, enum verdict verdict)
{
	GString *text = g_string_new(NULL);
	unsigned int count = 0, named = 0;

	for (unsigned int i = 0; i < rows->len; i++)
		count += ((const struct study_row *)rows->pdata[i])->test.verdict == verdict;
	for (unsigned int i = 0; i < rows->len && named < NAMES_MAX; i++) {
		const struct study_row *row = rows->pdata[i];

		if (row->test.verdict == verdict)
			g_string_append_printf(text, "%s%s (%s)", list_joint(named++, count),
					       row->label, format_ratio(&row->test).text);
	}
	if (named < count)
		g_string_append_printf(text, " and %u more", count - named);
	return g_string_free(text, false);
}

static void tell_of_group(const struct study *diff, const struct row_group *group,
			  enum verdict verdict, GPtrArray *sentences)
{
	const char *verb =
		verdict == VERDICT_UNCONFIRMED ? "may have changed" : verdict_name(verdict);
	const char *whole = total_in_words(diff, group);
	bool of_locks = diff->options.lock_parent || group->class_name;
	g_autofree char *names = name_rows(group->rows, verdict);
	struct number_text ratio = format_ratio(&group->total->test);

	if (group->total->test.verdict == verdict && *names && of_locks)
		note_add(sentences, "%s %s (%s), in %s.", whole, verb, ratio.text, names);
	else if (group->total->test.verdict == verdict)
		note_add(sentences, "%s %s (%s).", whole, verb, ratio.text);
	if (*names && !(group->total->test.verdict == verdict && of_locks))
		note_add(sentences, "%s %s in %s.",
			 group->class_name	     ? whole
			 : !of_locks		     ? "Time"
			 : shows_other_classes(diff) ? "Spinlock time"
						     : "Lock time",
			 verb, names);
}

static void tell_of_cause(const struct study_row *row, GPtrArray *sentences)
{
	const struct cause *cause = &row->cause;

	/* That a new lock has new holders goes without saying. */
	if (!row->cells[BASE].amount && !isfinite(cause->held_ratio))
		return;
	if (cause->new_waiter && isfinite(cause->held_ratio))
		note_add(sentences,
			 "Both the waiters and the holder of %s changed: %s now waits for it, and "
			 "it "
			 "is held %s as long, in %s above all.",
			 cause->lockname, cause->new_waiter, format_times(cause->held_ratio).text,
			 cause->symbol);
	else if (cause->culprit == CULPRIT_HOLDER && isfinite(cause->held_ratio))
		note_add(sentences,
			 "The holder of %s changed: it is held %s as long, and %s grew most.",
			 cause->lockname, format_times(cause->held_ratio).text, cause->symbol);
	else if (cause->culprit == CULPRIT_HOLDER)
		note_add(sentences, "Only the new side was seen to hold %s, most in %s.",
			 cause->lockname, cause->symbol);
	else if (cause->culprit == CULPRIT_WAITERS)
		note_add(sentences,
			 "The waiters of %s changed, %s most; it was not found to be held for "
			 "longer.",
			 cause->lockname, cause->symbol);
	else if (cause->lockname)
		note_add(sentences,
			 "These runs cannot tell whether the holder or the waiters of %s changed.",
			 cause->lockname);
}

static void tell_of_throughput(const struct comparison *test, GPtrArray *sentences)
{
	const char *verb = test->verdict == VERDICT_UNCONFIRMED ? "may have changed"
			   : test->ratio.value < 1		? "fell"
								: "rose";

	if (test->verdict != VERDICT_UNCHANGED)
		note_add(sentences, "Throughput %s to %s (%s to %s).", verb,
			 format_times(test->ratio.value).text, format_times(test->ratio.low).text,
			 format_times(test->ratio.high).text);
}

/* NULL if nothing regressed. Sets *@group_ret to the index of its group, or to 0. */
static const struct study_row *worst_regression(const struct study *diff, unsigned int *group_ret)
{
	const struct study_row *worst = NULL;

	*group_ret = 0;
	for (unsigned int g = 0; g < diff_group_count(diff); g++) {
		struct row_group group = diff_group(diff, g);

		for (unsigned int i = 0; i <= group.rows->len; i++) {
			const struct study_row *row = i ? group.rows->pdata[i - 1] : group.total;

			if (row->test.verdict != VERDICT_REGRESSED ||
			    (worst && row->test.difference.value <= worst->test.difference.value))
				continue;
			worst = row;
			*group_ret = g;
		}
	}
	return worst;
}

/* The largest regression decides: a sentence for each row would bury the verdict. */
static void tell_of_pace(const struct study *diff, const struct study_row *worst,
			 GPtrArray *sentences)
{
	if (!diff->cpu_time || diff->cpu_time->design != diff->design ||
	    diff->cpu_time->test.difference.value <= 0)
		return;
	if (worst && worst->cells[NEW].share <= PACE_MAX * worst->cells[BASE].share)
		note_add(
			sentences,
			"%s only kept pace with %s, which rose to %s, so the cause may be no lock.",
			worst->name ? worst->label : "Lock time", diff_cpu_time_title(diff),
			format_times(diff->cpu_time->test.ratio.value).text);
}

GPtrArray *diff_headline(const struct study *diff)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	if (diff->unjudged)
		note_add(sentences, "These runs cannot be judged: %s.", diff->unjudged);
	if (diff->throughput)
		tell_of_throughput(&diff->throughput->test, sentences);

	unsigned int before = sentences->len, first;
	const struct study_row *worst = worst_regression(diff, &first);

	for (enum verdict verdict = 0; verdict < VERDICT_UNCHANGED; verdict++) {
		for (unsigned int g = 0; g < diff_group_count(diff); g++) {
			struct row_group group =
				diff_group(diff, (first + g) % diff_group_count(diff));

			tell_of_group(diff, &group, verdict, sentences);
			for (unsigned int i = 0;
			     verdict == VERDICT_REGRESSED && i < group.rows->len; i++)
				tell_of_cause(group.rows->pdata[i], sentences);
		}
		if (verdict == VERDICT_REGRESSED)
			tell_of_pace(diff, worst, sentences);
	}
	if (!sentences->len)
		explain_no_change(&diff->total->test,
				  diff->throughput ? &diff->throughput->test : NULL, sentences);
	else if (sentences->len == before && !diff->unjudged && diff->total->test.detectable < 99.5)
		note_add(sentences,
			 "No change in lock time was detected, and the smallest that could have "
			 "been is %s.",
			 format_detectable(&diff->total->test).text);
	else if (sentences->len == before && !diff->unjudged)
		note_add(sentences, "There is too little lock time to show a change in it.");
	if (diff->throughput && comparison_is_open(&diff->throughput->test))
		note_add(sentences, "Throughput reads %s, but these runs do not confirm that.",
			 format_times(diff->throughput->test.ratio.value).text);
	return sentences;
}

static void explain_rename(const struct rename *rename, GPtrArray *sentences)
{
	const char *from = rename_subject(rename->from), *to = rename_subject(rename->to);
	g_autofree char *alias = g_strconcat(from, "=", to, NULL);
	g_autofree char *quoted = g_shell_quote(alias);
	bool plain = !alias[strspn(alias, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:=")];
	bool of_function = rename->to->name->symbol;
	bool by_lock = of_function && rename->evidence == EVIDENCE_LOCK;
	const char *reason = by_lock	   ? "both take "
			     : of_function ? "their outer frames agree"
					   : "the same functions take both";

	note_add(sentences,
		 "A likely rename: lock time left %s and appeared in %s; %s%s. To match them: "
		 "--alias %s",
		 from, to, reason, by_lock ? weights_top(rename->to->cells[NEW].locks) : "",
		 plain ? alias : quoted);
}

struct tally {
	unsigned int unconfirmed, open, unchanged, hidden;
};

static void count_row(const struct study *diff, const struct study_row *row, struct tally *tally,
		      GPtrArray *sentences)
{
	const struct study_row *from = row->cells[NEW].moved_from;

	if (row->name && !diff_shows(diff, row)) {
		tally->hidden++;
		return;
	}
	if (from && row->name)
		note_add(sentences,
			 "moved: the time of %s came from %s, and together they did not regress.",
			 row->label, from->label);
	else if (cell_moved(&row->cells[NEW]) && !row->name)
		note_add(sentences, "moved: only one side has these wrappers as functions of their "
				    "own, and with them lock time did not regress.");
	tally->unconfirmed += row->test.verdict == VERDICT_UNCONFIRMED;
	tally->open += comparison_is_open(&row->test);
	tally->unchanged += !diff_row_is_news(row);
}

static void explain_marks(const struct study *diff, const struct tally *tally, GPtrArray *sentences)
{
	const char *repeats = design_has_one_boot(diff->design) ? "runs" : "boots";

	note_add(sentences, "Change and ratio are of %s (--normalize %s). Intervals are %g%%.",
		 tested_quantity(diff), normalize_names[diff->options.normalize],
		 100 - 100 * ROW_LEVEL);
	if (tally->unconfirmed)
		note_add(sentences, "unconfirmed (N): about N %s a side would confirm it.",
			 repeats);
	if (tally->open)
		note_add(sentences,
			 "open (N): among this many rows it may be chance. About N %s a side would "
			 "confirm it.",
			 repeats);
	if (tally->unchanged)
		note_add(sentences, "unchanged <Rx: R times is the smallest change that these runs "
				    "could have detected.");
	if (tally->hidden)
		note_add(sentences,
			 "Rows not shown, in which no change was confirmed: %u. --percent-limit 0 "
			 "shows them.",
			 tally->hidden);
}

GPtrArray *diff_explain(const struct study *diff)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) renames = renames_find(diff);
	struct tally tally = { 0 };

	for (unsigned int g = 0; g < diff_group_count(diff); g++) {
		struct row_group group = diff_group(diff, g);

		for (unsigned int i = 0; diff_shows_group(&group) && i <= group.rows->len; i++)
			count_row(diff, i ? group.rows->pdata[i - 1] : group.total, &tally,
				  sentences);
	}
	if (diff->throughput)
		count_row(diff, diff->throughput, &tally, sentences);
	if (diff->cpu_time)
		count_row(diff, diff->cpu_time, &tally, sentences);

	for (unsigned int i = 0; i < renames->len; i++)
		explain_rename(&g_array_index(renames, struct rename, i), sentences);
	if (renames_are_hidden(diff))
		note_add(sentences,
			 "Some callers are on one side only. Without lock names or longer chains "
			 "(--depth 3), lprof cannot tell whether they were renamed.");
	notes_merge(sentences, diff->notes);
	explain_marks(diff, &tally, sentences);
	return sentences;
}
