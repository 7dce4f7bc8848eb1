#include "profiler/compare/causes.h"

#include "profiler/compare/judge.h"
#include "profiler/compare/match.h"

/* Holders that could have grown by more than this unseen are not cleared. */
#define HELD_DETECTABLE_MAX 3

/* The function of @row whose samples in a run grew most. */
static const char *top_waiter(const struct study_row *row)
{
	g_autoptr(GHashTable) growth = weights_create();
	GHashTableIter iter;
	gpointer name, weight;

	for (unsigned int s = 0; s < 2; s++) {
		double scale = row_mean(row, s) / MAX(weights_total(row->cells[s].symbols), 1);

		g_hash_table_iter_init(&iter, row->cells[s].symbols);
		while (g_hash_table_iter_next(&iter, &name, &weight))
			weights_add(growth, name, (s ? scale : -scale) * *(double *)weight);
	}
	return weights_top(growth);
}

/*
 * The largest of the functions that did not wait before, if those do most of the waiting now.
 * Unless the earlier ones still wait, they may just have been renamed.
 */
static const char *top_newcomer(const struct study_row *row)
{
	GHashTable *before = row->cells[0].symbols, *after = row->cells[1].symbols;
	g_autoptr(GHashTable) newcomers = weights_create();
	GHashTableIter iter;
	gpointer name, weight;

	g_hash_table_iter_init(&iter, after);
	while (g_hash_table_iter_next(&iter, &name, &weight)) {
		if (!weights_get(before, name))
			weights_add(newcomers, name, *(double *)weight);
	}
	return weights_get(after, weights_top(before)) &&
			       2 * weights_total(newcomers) > weights_total(after)
		       ? weights_top(newcomers)
		       : NULL;
}

static void add_rows_of_lock(GPtrArray *family, const GPtrArray *rows, const char *lockname,
			     const struct design *design)
{
	for (unsigned int i = 0; i < rows->len; i++) {
		struct study_row *row = rows->pdata[i];

		if (row->name->lockname == lockname) {
			row->design = design;
			g_ptr_array_add(family, row);
		}
	}
}

/*
 * A saturated lock is held all the time before and after, so only the time for each operation shows
 * that each hold is longer.
 */
static void find_cause(const struct study *study, struct study_row *row, const GPtrArray *locks,
		       const GPtrArray *holders)
{
	const struct design *design =
		study->throughput ? &study->designs[NORMALIZE_WORK] : study->design;
	const char *lockname = weights_top(row->cells[1].locks);
	g_autoptr(GPtrArray) family = g_ptr_array_new();

	add_rows_of_lock(family, locks, lockname, design);
	if (row->test.verdict != VERDICT_REGRESSED || !family->len)
		return;

	const struct study_row *all = family->pdata[0], *holder = NULL;

	add_rows_of_lock(family, holders, lockname, design);
	rows_judge(study, family);
	for (unsigned int i = 0; !holder && i < family->len; i++)
		holder = family->pdata[i] != all ? family->pdata[i] : NULL;
	if (!holder)
		return;

	/* A holder that was only renamed regresses too, but leaves the sum alone. */
	bool grew = all->test.verdict == VERDICT_REGRESSED ||
		    (all->test.p_value < ROW_LEVEL && all->test.difference.value > 0 &&
		     holder->test.verdict == VERDICT_REGRESSED);
	bool cleared = all->test.verdict == VERDICT_IMPROVED ||
		       (!all->test.runs_needed && all->test.detectable <= HELD_DETECTABLE_MAX);

	row->cause = (struct cause){ lockname, .held_ratio = all->test.ratio.value,
				     .held_detectable = all->test.detectable };
	if (grew) {
		row->cause.culprit = CULPRIT_HOLDER;
		row->cause.symbol = holder->name->symbol;
		row->cause.new_waiter = top_newcomer(row);
	} else if (cleared) {
		row->cause.culprit = CULPRIT_WAITERS;
		row->cause.symbol = top_waiter(row);
	}
}

static GPtrArray *match_held(struct study *study, const char *keys)
{
	struct sort_order sort;

	sort_order_parse(keys, &sort, NULL);
	return rows_match(study, VIEW_HELD, &sort, NULL);
}

void causes_find(struct study *study)
{
	for (unsigned int s = 0; s < study->count; s++) {
		for (unsigned int i = 0; i < study->sets[s]->runs->len; i++) {
			if (!set_run(study->sets[s], i)->has_holders)
				return;
		}
	}

	g_autoptr(GPtrArray) locks = match_held(study, "lockname");
	g_autoptr(GPtrArray) holders = match_held(study, "lockname,symbol");

	for (unsigned int group = 0; group <= study->class_count; group++) {
		const GPtrArray *rows = group ? study->classes[group - 1].rows : study->rows;

		for (unsigned int i = 0; i < rows->len; i++)
			find_cause(study, rows->pdata[i], locks, holders);
	}
}
