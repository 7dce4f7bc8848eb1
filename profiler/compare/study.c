#include "profiler/compare/study.h"

#include <math.h>

#include "profiler/compare/facts.h"
#include "profiler/compare/match.h"

const char *const normalize_names[] = { "share", "time", "work", NULL };

void study_destroy(struct study *study)
{
	for (unsigned int s = 0; s < study->count; s++)
		set_destroy(study->sets[s]);
	for (unsigned int i = 0; i < study->rows->len; i++)
		row_destroy(study->rows->pdata[i], study->count);
	if (study->total)
		row_destroy(study->total, study->count);
	g_free(study->sets);
	g_free(study->design.sets);
	g_ptr_array_unref(study->rows);
	g_ptr_array_unref(study->warnings);
	g_ptr_array_unref(study->notes);
	g_free(study);
}

/* The first event that every run has. Failing that, each set's own first. */
static bool choose_event(struct study *study, GError **error)
{
	const struct run *first = set_run(study->sets[0], 0);

	for (unsigned int i = 0; i < first->series->len; i++) {
		const struct series *series = first->series->pdata[i];
		unsigned int s = 0;

		while (s < study->count && !set_choose(study->sets[s], series->identity))
			s++;
		if (s == study->count)
			return true;
	}
	for (unsigned int s = 0; s < study->count; s++) {
		first = set_run(study->sets[s], 0);

		const struct series *series = first->series->pdata[0];
		const struct run *odd = set_choose(study->sets[s], series->identity);

		if (odd)
			return fail(error,
				    "%s recorded %s, and %s did not; keep only repeats of one "
				    "experiment in a folder",
				    first->path, series->event, odd->path);
	}
	return true;
}

static void note_other_events(struct study *study)
{
	const GPtrArray *all = set_run(study->sets[0], 0)->series;
	g_autoptr(GString) others = g_string_new(NULL);

	for (unsigned int i = 0; i < all->len; i++) {
		const struct series *series = all->pdata[i];

		if (series != study->sets[0]->series[0])
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       series->event);
	}
	if (others->len)
		note_add(study->notes, "Only %s is compared. --event picks another: %s.",
			 study->event, others->str);
}

static bool check_units(const struct study *study, const struct run_set *set, GError **error)
{
	const struct series *first = study->sets[0]->series[0], *other = set->series[0];

	if (first->waits != other->waits)
		return fail(error,
			    "%s has %s and %s has %s, which cannot be compared; record both sides "
			    "alike",
			    set_run(study->sets[0], 0)->path, first->event, set_run(set, 0)->path,
			    other->event);
	if (study->options.normalize != NORMALIZE_SHARE && first->identity != other->identity &&
	    !(first->timer && other->timer))
		return fail(error,
			    "%s and %s have different units; compare them with --normalize share, "
			    "or record both with the same -e",
			    first->event, other->event);
	return true;
}

static bool lay_out(struct study *study, GError **error)
{
	struct design *design = &study->design;

	study->event = study->sets[0]->series[0]->event;
	study->waits = study->sets[0]->series[0]->waits;
	study->options.lock_parent |= study->waits;
	note_other_events(study);

	design->count = study->count;
	design->sets = g_new(struct design_set, study->count);
	design->fractions = study->options.normalize == NORMALIZE_SHARE && !study->waits;
	design->boot_noise = study->options.boot_noise;
	for (unsigned int s = 0; s < study->count; s++) {
		if (!check_units(study, study->sets[s], error) ||
		    !set_lay_out(study->sets[s], &study->options, error))
			return false;
		design->sets[s] = study->sets[s]->design;
	}
	return true;
}

/* By verdict, with open changes ahead of quiet rows, and suspected rises ahead of falls. */
static int rank(const struct comparison *test)
{
	bool later = test->verdict == VERDICT_UNCONFIRMED ? test->difference.value < 0
							  : !test->runs_needed;

	return 2 * test->verdict + later;
}

static gint by_importance(gconstpointer left, gconstpointer right, gpointer context)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;
	unsigned int last = ((const struct study *)context)->count - 1;

	return rank(&a->test) - rank(&b->test)
		       ?: compare_numbers(fabs(b->test.difference.value),
					  fabs(a->test.difference.value))
		       ?: compare_numbers(b->cells[last].share, a->cells[last].share);
}

static void judge_rows(struct study *study)
{
	unsigned int count = study->rows->len;
	g_autofree struct comparison **tests = g_new(struct comparison *, count + 1);

	for (unsigned int i = 0; i < count; i++)
		tests[i] = &((struct study_row *)study->rows->pdata[i])->test;
	tests[count] = &study->total->test;
	compare_rows(&study->design, tests, count + 1);
	g_ptr_array_sort_with_data(study->rows, by_importance, study);
}

struct study *study_create(GPtrArray *sets, const struct compare_options *options, GError **error)
{
	g_autoptr(Study) study = g_new0(struct study, 1);

	study->options = *options;
	study->count = sets->len;
	study->sets = (struct run_set **)g_ptr_array_steal(sets, NULL);
	study->rows = g_ptr_array_new();
	study->warnings = g_ptr_array_new_with_free_func(g_free);
	study->notes = g_ptr_array_new_with_free_func(g_free);
	if (!choose_event(study, error) || !lay_out(study, error))
		return NULL;

	rows_match(study);
	judge_rows(study);
	facts_compare(study);
	return g_steal_pointer(&study);
}

bool study_shows(const struct study *study, const struct study_row *row)
{
	for (unsigned int s = 0; s < study->count; s++) {
		if (100 * row->cells[s].share >= study->options.percent_limit)
			return true;
	}
	return row->test.verdict == VERDICT_REGRESSED || row->test.verdict == VERDICT_IMPROVED;
}
