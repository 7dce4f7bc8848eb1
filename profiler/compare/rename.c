#include "profiler/compare/rename.h"

#include <math.h>

/* A function has been left if it keeps under this part of its share. */
#define LEFT_BEHIND 0.1
/* Fewer samples than this, over a side's runs, come and go by chance. */
#define COUNT_MIN 8
/* Outer frames agree if this part of both functions' time has the same callers. */
#define AGREEMENT_MIN 0.5
/* Without outer frames, the shares must be within this factor, which alike names widen. */
#define SIZE_FACTOR 2
#define SIZE_FACTOR_ALIKE 10
#define LIKENESS_MIN 0.5
/* Of each side's candidates, the largest: this bounds the pairs to try. */
#define CANDIDATES_MAX 100

struct pairing {
	struct rename rename;
	double score;
};

static double side_count(const struct study *diff, const struct study_row *row, enum side s)
{
	double count = 0;

	for (unsigned int i = 0; i < diff->sets[s]->runs->len; i++)
		count += row->test.sets[s].runs[i].count;
	return count;
}

static gint by_share(gconstpointer left, gconstpointer right, gpointer side)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->cells[GPOINTER_TO_INT(side)].share,
			       a->cells[GPOINTER_TO_INT(side)].share);
}

/* The functions that are, near enough, on side @s alone. */
static GPtrArray *find_candidates(const struct study *diff, enum side s)
{
	GPtrArray *rows = g_ptr_array_new();

	for (unsigned int i = 0; i < diff->rows->len; i++) {
		struct study_row *row = diff->rows->pdata[i];

		if (*row->name.symbol != '[' &&
		    row->cells[!s].share <= LEFT_BEHIND * row->cells[s].share &&
		    side_count(diff, row, s) >= COUNT_MIN)
			g_ptr_array_add(rows, row);
	}
	g_ptr_array_sort_with_data(rows, by_share, GINT_TO_POINTER(s));
	g_ptr_array_set_size(rows, MIN(rows->len, CANDIDATES_MAX));
	return rows;
}

static double weights_total(GHashTable *weights)
{
	GHashTableIter iter;
	gpointer weight;
	double total = 0;

	g_hash_table_iter_init(&iter, weights);
	while (g_hash_table_iter_next(&iter, NULL, &weight))
		total += *(double *)weight;
	return total;
}

/*
 * The part of their time that two functions have from the same callers. One that calls the other
 * agrees too: that is how a function looks when a build starts or stops inlining it.
 */
static double agreement(const struct study_row *from, const struct study_row *to)
{
	GHashTable *before = from->cells[BASE].callers, *after = to->cells[NEW].callers;
	double before_total = weights_total(before), after_total = weights_total(after), common = 0;
	GHashTableIter iter;
	gpointer name, weight;

	g_hash_table_iter_init(&iter, before);
	while (g_hash_table_iter_next(&iter, &name, &weight))
		common += fmin(*(double *)weight * after_total,
			       weights_get(after, name) * before_total);
	return fmax(common / before_total / after_total,
		    fmax(weights_get(before, to->name.symbol) / before_total,
			 weights_get(after, from->name.symbol) / after_total));
}

/* The part of two names' words that they share: 0.8 for close_fd and file_close_fd. */
static double likeness(const char *a, const char *b)
{
	g_auto(GStrv) a_words = g_strsplit_set(a, "_:", 32);
	g_auto(GStrv) b_words = g_strsplit_set(b, "_:", 32);
	unsigned int shared = 0, total = 0;

	for (char **word = a_words; *word; word++) {
		total += **word != '\0';
		shared += **word && g_strv_contains((const char *const *)b_words, *word);
	}
	for (char **word = b_words; *word; word++)
		total += **word != '\0';
	return total ? 2.0 * shared / total : 0;
}

static bool pair_up(const struct study *diff, const struct study_row *from,
		    const struct study_row *to, struct pairing *ret)
{
	double distance = fabs(log(to->cells[NEW].share / from->cells[BASE].share));
	double alike = likeness(from->name.symbol, to->name.symbol);
	bool chains = g_hash_table_size(from->cells[BASE].callers) &&
		      g_hash_table_size(to->cells[NEW].callers);
	double agreed = chains ? agreement(from, to) : 0;

	*ret = (struct pairing){ { from, to, .likely = chains }, agreed + alike - distance / 10 };
	if (from->name.symbol == to->name.symbol)
		return false;
	if (chains)
		return agreed >= AGREEMENT_MIN;
	if (from->name.dso != to->name.dso)
		return false;
	if (alike >= LIKENESS_MIN)
		return distance <= log(SIZE_FACTOR_ALIKE);
	/* Size alone is a weak hint, and none at all where both sides ran the same kernel. */
	return distance <= log(SIZE_FACTOR) &&
	       !(design_has_one_boot(&diff->design) && g_str_has_prefix(to->name.dso, "[kernel."));
}

static gint by_score(gconstpointer left, gconstpointer right)
{
	const struct pairing *a = left, *b = right;

	return b->rename.likely - a->rename.likely ?: compare_numbers(b->score, a->score);
}

GArray *renames_find(const struct study *diff)
{
	GArray *renames = g_array_new(false, false, sizeof(struct rename));

	if (!diff->options.lock_parent)
		return renames;

	g_autoptr(GPtrArray) left = find_candidates(diff, BASE);
	g_autoptr(GPtrArray) entered = find_candidates(diff, NEW);
	g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(struct pairing));
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	struct pairing pairing;

	for (unsigned int i = 0; i < left->len; i++) {
		for (unsigned int j = 0; j < entered->len; j++) {
			if (pair_up(diff, left->pdata[i], entered->pdata[j], &pairing))
				g_array_append_val(pairings, pairing);
		}
	}
	g_array_sort(pairings, by_score);

	for (unsigned int i = 0; i < pairings->len; i++) {
		struct rename *rename = &g_array_index(pairings, struct pairing, i).rename;

		if (g_hash_table_contains(taken, rename->from) ||
		    g_hash_table_contains(taken, rename->to))
			continue;
		g_hash_table_add(taken, (void *)rename->from);
		g_hash_table_add(taken, (void *)rename->to);
		g_array_append_vals(renames, rename, 1);
	}
	return renames;
}
