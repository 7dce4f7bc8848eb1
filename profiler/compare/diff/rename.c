#include "profiler/compare/diff/rename.h"

#include <math.h>

/* Fewer samples than this, over a side's runs, come and go by chance. */
#define COUNT_MIN 8
/* Of each side's candidates, the largest: this bounds the pairs to try. */
#define CANDIDATES_MAX 100

struct pairing {
	struct rename rename;
	double distance; /* between their shares */
};

const char *rename_subject(const struct study_row *row)
{
	return row->name->symbol ?: row->name->lockname;
}

static gint by_share(gconstpointer left, gconstpointer right, gpointer side)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->cells[GPOINTER_TO_INT(side)].share,
			       a->cells[GPOINTER_TO_INT(side)].share);
}

/* The functions or locks that are, near enough, on side @s alone. */
static GPtrArray *find_candidates(const struct study *diff, enum side s)
{
	GPtrArray *rows = g_ptr_array_new();

	for (unsigned int i = 0; diff->options.lock_parent && i < diff->rows->len; i++) {
		struct study_row *row = diff->rows->pdata[i];

		if (rename_subject(row) && *rename_subject(row) != '[' &&
		    row_is_only_in(row, s, !s) && weights_total(row->cells[s].symbols) >= COUNT_MIN)
			g_ptr_array_add(rows, row);
	}
	g_ptr_array_sort_with_data(rows, by_share, GINT_TO_POINTER(s));
	g_ptr_array_set_size(rows, MIN(rows->len, CANDIDATES_MAX));
	return rows;
}

static gint best_first(gconstpointer left, gconstpointer right)
{
	const struct pairing *a = left, *b = right;

	return compare_numbers(b->rename.evidence, a->rename.evidence)
		       ?: compare_numbers(a->distance, b->distance);
}

GArray *renames_find(const struct study *diff)
{
	GArray *renames = g_array_new(false, false, sizeof(struct rename));
	g_autoptr(GPtrArray) left = find_candidates(diff, BASE);
	g_autoptr(GPtrArray) entered = find_candidates(diff, NEW);
	g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(struct pairing));
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < left->len; i++) {
		for (unsigned int j = 0; j < entered->len; j++) {
			const struct study_row *from = left->pdata[i], *to = entered->pdata[j];
			struct pairing pairing = { { from, to, move_evidence(from, to, BASE) },
						   fabs(log(to->cells[NEW].share /
							    from->cells[BASE].share)) };

			if (pairing.rename.evidence && rename_subject(from) != rename_subject(to))
				g_array_append_val(pairings, pairing);
		}
	}
	g_array_sort(pairings, best_first);

	for (unsigned int i = 0; i < pairings->len; i++) {
		struct rename *rename = &g_array_index(pairings, struct pairing, i).rename;

		if (g_hash_table_contains(taken, rename_subject(rename->from)) ||
		    g_hash_table_contains(taken, rename->to))
			continue;
		g_hash_table_add(taken, (void *)rename_subject(rename->from));
		g_hash_table_add(taken, (void *)rename->to);
		g_array_append_vals(renames, rename, 1);
	}
	return renames;
}

bool renames_are_hidden(const struct study *diff)
{
	g_autoptr(GPtrArray) left = find_candidates(diff, BASE);
	g_autoptr(GPtrArray) entered = find_candidates(diff, NEW);

	if (!left->len || !entered->len)
		return false;

	const struct cell *before = &((struct study_row *)left->pdata[0])->cells[BASE];
	const struct cell *after = &((struct study_row *)entered->pdata[0])->cells[NEW];

	return !(g_hash_table_size(before->callers) && g_hash_table_size(after->callers)) &&
	       !(g_hash_table_size(before->locks) && g_hash_table_size(after->locks));
}
