#include "profiler/compare/moves.h"

#include <math.h>

#include "profiler/compare/match.h"

/* A function has been left if it keeps under this part of its share. */
#define LEFT_BEHIND 0.1
/* The part of a row's samples that evidence must cover. */
#define EVIDENCE_MIN 0.5
/* The part of a rise that others must have lost, unless all of it is in new rows. */
#define BALANCE_MIN 0.5
/* Of the rows that rose or fell in a step, the first so many: this bounds the pairs to try. */
#define CANDIDATES_MAX 200

bool row_is_only_in(const struct study_row *row, unsigned int here, unsigned int there)
{
	return row->cells[there].share <= LEFT_BEHIND * row->cells[here].share;
}

/* The part of @cell's samples whose lock has a name. */
static double named_part(const struct cell *cell)
{
	return weights_total(cell->locks) / fmax(weights_total(cell->symbols), 1);
}

/* How many of @callee's samples were called from the function of @caller. */
static double called_by(const struct cell *callee, const struct cell *caller)
{
	return weights_get(callee->callers, weights_top(caller->symbols));
}

/*
 * Inlining shows as one row calling the other: for most of the callee's samples or, where it serves
 * many callers, for most of what the caller had.
 */
static bool calls(const struct cell *caller, const struct cell *callee)
{
	double samples = called_by(callee, caller);

	return samples && samples >= EVIDENCE_MIN * fmin(weights_total(callee->symbols),
							 weights_total(caller->symbols));
}

enum evidence move_evidence(const struct study_row *from, const struct study_row *to,
			    unsigned int step)
{
	const struct cell *before = &from->cells[step], *after = &to->cells[step + 1];
	bool named = named_part(before) >= EVIDENCE_MIN && named_part(after) >= EVIDENCE_MIN;
	bool replaced = row_is_only_in(from, step, step + 1) && row_is_only_in(to, step + 1, step);

	/* Two names are two locks, however alike their callers are. */
	if (named && weights_overlap(before->locks, after->locks) < EVIDENCE_MIN)
		return EVIDENCE_NONE;
	if (calls(before, after) || calls(after, before))
		return EVIDENCE_CHAINS;
	if (replaced && weights_overlap(before->callers, after->callers) >= EVIDENCE_MIN)
		return EVIDENCE_CHAINS;
	/* By lock name, a lock that one build could not name keeps its functions. */
	if (replaced && !from->name->symbol &&
	    weights_overlap(before->symbols, after->symbols) >= EVIDENCE_MIN)
		return EVIDENCE_CHAINS;
	return named ? EVIDENCE_LOCK : EVIDENCE_NONE;
}

static double step_change(const struct study_row *row, unsigned int step)
{
	return row->steps[step].difference.value;
}

static gint by_size_of_change(gconstpointer left, gconstpointer right, gpointer step)
{
	return compare_numbers(fabs(step_change(*(void *const *)right, GPOINTER_TO_UINT(step))),
			       fabs(step_change(*(void *const *)left, GPOINTER_TO_UINT(step))));
}

/* A row that only wavered must not absorb another's rise. */
static GPtrArray *find_candidates(const GPtrArray *rows, unsigned int step)
{
	GPtrArray *candidates = g_ptr_array_new();

	for (unsigned int i = 0; i < rows->len; i++) {
		struct study_row *row = rows->pdata[i];

		if (row->steps[step].p_value < ROW_LEVEL)
			g_ptr_array_add(candidates, row);
	}
	g_ptr_array_sort_with_data(candidates, by_size_of_change, GUINT_TO_POINTER(step));
	g_ptr_array_set_size(candidates, MIN(candidates->len, CANDIDATES_MAX));
	return candidates;
}

/* Only the function may differ: time that went to another CPU or task has not just been renamed. */
static bool are_linked(const struct study_row *a, const struct study_row *b, unsigned int step)
{
	bool a_rose = step_change(a, step) > 0;

	if (a_rose == (step_change(b, step) > 0) ||
	    memcmp(a->name->others, b->name->others, sizeof(a->name->others)) != 0)
		return false;
	return move_evidence(a_rose ? b : a, a_rose ? a : b, step);
}

/* Takes the first of @candidates out of it, and all that evidence leads to from there. */
static GPtrArray *take_linked(GPtrArray *candidates, unsigned int step)
{
	GPtrArray *linked = g_ptr_array_new();

	g_ptr_array_add(linked, g_ptr_array_steal_index(candidates, 0));
	for (unsigned int i = 0; i < linked->len; i++) {
		for (unsigned int j = 0; j < candidates->len;) {
			if (are_linked(linked->pdata[i], candidates->pdata[j], step))
				g_ptr_array_add(linked, g_ptr_array_steal_index(candidates, j));
			else
				j++;
		}
	}
	return linked;
}

static bool could_be_a_move(const GPtrArray *rows, unsigned int step)
{
	bool judged = false, replaced = true;
	double rise = 0, fall = 0;

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct study_row *row = rows->pdata[i];
		double change = step_change(row, step);

		judged |= comparison_is_confirmed(&row->steps[step]);
		replaced &= change > 0 ? row_is_only_in(row, step + 1, step)
				       : row_is_only_in(row, step, step + 1);
		rise += fmax(change, 0);
		fall += fmax(-change, 0);
	}
	return judged && rise && fall && (replaced || fall >= BALANCE_MIN * rise);
}

static void move_destroy(gpointer data)
{
	struct move *move = data;

	g_ptr_array_unref(move->rows);
	g_free(move);
}

static struct move *move_create(struct study *study, GPtrArray *rows, unsigned int step)
{
	struct move *move = g_new(struct move, 1);

	*move = (struct move){ step, g_ptr_array_ref(rows), row_create(study, "") };
	g_ptr_array_sort_with_data(rows, by_size_of_change, GUINT_TO_POINTER(step));
	for (unsigned int i = 0; i < rows->len; i++) {
		const struct study_row *row = rows->pdata[i];

		for (unsigned int s = 0; s < study->count; s++) {
			for (unsigned int run = 0; run < study->sets[s]->runs->len; run++)
				observation_add(&move->sum->test.sets[s].runs[run],
						row->test.sets[s].runs[run]);
		}
	}
	return move;
}

/* A wrapper has time of its own only in a build that does not inline it. */
static void add_wrapper_move(struct study *study, const struct row_group *class, GPtrArray *moves)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	double change = class->total->test.difference.value, inlined = 0;

	if (strcmp(class->class_name, "wrapper") != 0 ||
	    !comparison_is_confirmed(&class->total->test))
		return;
	for (unsigned int i = 0; i < class->rows->len; i++) {
		const struct study_row *row = class->rows->pdata[i];

		if (row_is_only_in(row, change > 0, change < 0))
			inlined += row->cells[change > 0].share;
	}
	if (inlined <
	    EVIDENCE_MIN * fabs(class->total->cells[1].share - class->total->cells[0].share))
		return;
	g_ptr_array_add(rows, class->total);
	g_ptr_array_add(rows, study->total);
	g_ptr_array_add(moves, move_create(study, rows, 0));
	((struct move *)moves->pdata[moves->len - 1])->only = class->total;
}

GPtrArray *moves_find(struct study *study, const GPtrArray *rows, bool with_classes)
{
	GPtrArray *moves = g_ptr_array_new_with_free_func(move_destroy);

	for (unsigned int step = 0; study->options.lock_parent && step + 1 < study->count; step++) {
		g_autoptr(GPtrArray) candidates = find_candidates(rows, step);

		while (candidates->len) {
			g_autoptr(GPtrArray) linked = take_linked(candidates, step);

			if (could_be_a_move(linked, step))
				g_ptr_array_add(moves, move_create(study, linked, step));
		}
	}
	for (unsigned int i = 0; with_classes && i < study->class_count; i++)
		add_wrapper_move(study, &study->classes[i], moves);
	return moves;
}

/* Of the rows that @row is linked to, the one that changed most. */
static const struct study_row *counterpart(const struct move *move, const struct study_row *row)
{
	for (unsigned int i = 0; i < move->rows->len; i++) {
		const struct study_row *other = move->rows->pdata[i];

		if (move->only ? other != row : are_linked(row, other, move->step))
			return other;
	}
	return NULL;
}

static void take_back(struct comparison *test)
{
	test->verdict = VERDICT_UNCHANGED;
	test->runs_needed = 0;
}

/* If the sum improved, what fell keeps its verdict, and what rose is still no regression. */
void move_apply(const struct move *move)
{
	enum verdict verdict = move->sum->steps[move->step].verdict;

	for (unsigned int i = 0; verdict != VERDICT_REGRESSED && i < move->rows->len; i++) {
		struct study_row *row = move->rows->pdata[i];
		struct cell *cell = &row->cells[move->step + 1];
		bool rose = step_change(row, move->step) > 0;

		if ((move->only && row != move->only) || (verdict == VERDICT_IMPROVED && !rose))
			continue;
		*(rose ? &cell->moved_from : &cell->moved_to) = counterpart(move, row);
		take_back(&row->steps[move->step]);
		take_back(&row->test);
	}
}
