#include "profiler/compare/diff.h"

#include <math.h>

#include "profiler/compare/design.h"
#include "profiler/compare/facts.h"
#include "profiler/compare/rename.h"

const char *const normalize_names[] = { "share", "time", "work", NULL };

struct matcher {
	struct diff *diff;
	struct chosen *const *runs;
	GHashTable *rows;      /* struct diff_row, which diff.rows will own */
	GHashTable *new_dsos;  /* symbol -> its file on the new side, or NULL if it has several */
	GHashTable *base_dsos; /* likewise */
	GHashTable *used_aliases; /* set of base names */
};

G_STATIC_ASSERT(offsetof(struct diff_row, symbol) == offsetof(struct row_name, symbol) &&
		offsetof(struct diff_row, dso) == offsetof(struct row_name, dso));

static struct diff_row *row_create(const struct diff *diff, struct row_name name)
{
	struct diff_row *row = g_new(struct diff_row, 1);

	*row = (struct diff_row){ name.symbol, name.dso };
	for (int s = 0; s < SIDES; s++) {
		row->values[s] = g_new0(double, diff->sides[s].runs);
		row->callers[s] = weights_create();
		row->test.runs[s] = g_new0(struct observation, diff->sides[s].runs);
	}
	return row;
}

static void row_destroy(gpointer data)
{
	struct diff_row *row = data;

	for (int s = 0; s < SIDES; s++) {
		g_free(row->values[s]);
		g_hash_table_unref(row->callers[s]);
		g_free(row->test.runs[s]);
	}
	g_free(row);
}

void diff_destroy(struct diff *diff)
{
	for (int s = 0; s < SIDES; s++) {
		g_ptr_array_unref(diff->sides[s].paths);
		g_free(diff->design.sides[s].boot);
		g_free(diff->design.sides[s].divisor);
	}
	g_clear_pointer(&diff->total, row_destroy);
	g_ptr_array_unref(diff->rows);
	g_array_unref(diff->renames);
	g_ptr_array_unref(diff->stacks);
	g_ptr_array_unref(diff->warnings);
	g_ptr_array_unref(diff->notes);
	g_free(diff);
}

static const char *aliased(struct matcher *matcher, enum side s, const char *symbol)
{
	GHashTable *aliases = matcher->diff->options.aliases;
	const char *alias = s == BASE ? g_hash_table_lookup(aliases, symbol) : NULL;

	if (alias)
		g_hash_table_add(matcher->used_aliases, (char *)symbol);
	return alias ?: symbol;
}

static GHashTable *find_dsos(struct matcher *matcher, enum side s)
{
	GHashTable *dsos = g_hash_table_new(NULL, NULL);
	GHashTableIter iter;
	gpointer key, known;

	for (unsigned int i = 0; i < matcher->diff->sides[s].runs; i++) {
		g_hash_table_iter_init(&iter, matcher->runs[s][i].series->rows);
		while (g_hash_table_iter_next(&iter, &key, NULL)) {
			const struct row_name *name = key;
			const char *symbol = aliased(matcher, s, name->symbol);
			bool several = g_hash_table_lookup_extended(dsos, symbol, NULL, &known) &&
				       known != name->dso;

			g_hash_table_insert(dsos, (char *)symbol,
					    several ? NULL : (char *)name->dso);
		}
	}
	return dsos;
}

/*
 * A name that each side has in one file is one function, even if the files differ: it may have
 * moved into a module, or its library may have a new version in its name.
 */
static struct diff_row *row_get(struct matcher *matcher, enum side s, struct row_name name)
{
	name.symbol = aliased(matcher, s, name.symbol);
	if (*name.symbol != '[' && g_hash_table_lookup(matcher->base_dsos, name.symbol))
		name.dso = g_hash_table_lookup(matcher->new_dsos, name.symbol) ?: name.dso;

	struct diff_row *row = g_hash_table_lookup(matcher->rows, &name);

	if (!row) {
		row = row_create(matcher->diff, name);
		g_hash_table_add(matcher->rows, row);
		g_ptr_array_add(matcher->diff->rows, row);
	}
	return row;
}

static void match_run(struct matcher *matcher, enum side s, unsigned int run)
{
	const struct series *series = matcher->runs[s][run].series;
	GHashTableIter rows, callers;
	gpointer key, caller, weight;

	matcher->diff->total->test.runs[s][run] = series->locks;
	g_hash_table_iter_init(&rows, series->rows);
	while (g_hash_table_iter_next(&rows, &key, NULL)) {
		const struct run_row *from = key;
		struct diff_row *row = row_get(matcher, s, from->name);

		observation_add(&row->test.runs[s][run], from->seen);
		g_hash_table_iter_init(&callers, from->callers);
		while (g_hash_table_iter_next(&callers, &caller, &weight))
			weights_add(row->callers[s], aliased(matcher, s, caller),
				    *(double *)weight);
	}
}

static void match_stacks(struct matcher *matcher, enum side s, unsigned int run, GHashTable *stacks)
{
	const struct design_side *design = &matcher->diff->design.sides[s];
	GHashTableIter iter;
	gpointer key;

	g_hash_table_iter_init(&iter, matcher->runs[s][run].series->stacks);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const struct diff_stack *from = key;
		struct diff_stack *stack = stack_create(from->depth, from->lock_frames);

		for (unsigned int i = 0; i < from->depth; i++)
			stack->names[i] = aliased(matcher, s, from->names[i]);
		stacks_intern(stacks, stack)->value[s] +=
			from->value[0] / design->divisor[run] / design->runs;
	}
}

static gint by_names(gconstpointer left, gconstpointer right)
{
	const struct diff_stack *a = *(void *const *)left, *b = *(void *const *)right;

	for (unsigned int i = 0; i < MIN(a->depth, b->depth); i++) {
		if (a->names[i] != b->names[i])
			return strcmp(a->names[i], b->names[i]);
	}
	return compare_numbers(a->depth, b->depth)
		       ?: compare_numbers(a->lock_frames, b->lock_frames);
}

static gboolean take_stack(gpointer stack, gpointer value G_GNUC_UNUSED, gpointer stacks)
{
	g_ptr_array_add(stacks, stack);
	return true;
}

static void warn_of_unused_aliases(const struct matcher *matcher)
{
	struct diff *diff = matcher->diff;
	g_autoptr(GList) names = g_hash_table_get_keys(diff->options.aliases);

	names = g_list_sort(names, (GCompareFunc)strcmp);
	for (const GList *name = names; name; name = name->next) {
		if (!g_hash_table_contains(matcher->used_aliases, name->data))
			note_add(diff->warnings,
				 "An alias renamed nothing: the base side has no row called %s.",
				 (const char *)name->data);
	}
}

static void match_runs(struct diff *diff, struct chosen *const runs[SIDES])
{
	g_autoptr(GHashTable) rows = row_table_create(NULL);
	g_autoptr(GHashTable) stacks = stacks_create();
	g_autoptr(GHashTable) used_aliases = g_hash_table_new(NULL, NULL);
	struct matcher matcher = { diff, runs, rows, .used_aliases = used_aliases };
	g_autoptr(GHashTable) base_dsos = find_dsos(&matcher, BASE);
	g_autoptr(GHashTable) new_dsos = find_dsos(&matcher, NEW);

	matcher.base_dsos = base_dsos;
	matcher.new_dsos = new_dsos;
	diff->total = row_create(diff, (struct row_name){ 0 });
	for (int s = 0; s < SIDES; s++) {
		for (unsigned int i = 0; i < diff->sides[s].runs; i++) {
			match_run(&matcher, s, i);
			match_stacks(&matcher, s, i, stacks);
		}
	}
	g_hash_table_foreach_steal(stacks, take_stack, diff->stacks);
	g_ptr_array_sort(diff->stacks, by_names);
	warn_of_unused_aliases(&matcher);
}

static void average_row(const struct diff *diff, struct chosen *const runs[SIDES],
			struct diff_row *row)
{
	for (int s = 0; s < SIDES; s++) {
		const struct design_side *design = &diff->design.sides[s];

		for (unsigned int i = 0; i < design->runs; i++) {
			double amount = row->test.runs[s][i].amount;

			row->values[s][i] = amount / design->divisor[i];
			row->share[s] += amount / runs[s][i].series->total.amount;
			row->amount[s] += amount;
		}
		row->share[s] /= design->runs;
		row->amount[s] /= design->runs;
	}
}

static gint by_name(gconstpointer left, gconstpointer right)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->symbol, b->symbol) ?: strcmp(a->dso, b->dso);
}

/* By verdict, with open changes ahead of quiet rows, and suspected rises ahead of falls. */
static int rank(const struct comparison *test)
{
	bool later = test->verdict == VERDICT_UNCONFIRMED ? test->difference.value < 0
							  : !test->runs_needed;

	return 2 * test->verdict + later;
}

static gint by_importance(gconstpointer left, gconstpointer right)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;

	return rank(&a->test) - rank(&b->test)
		       ?: compare_numbers(fabs(b->test.difference.value),
					  fabs(a->test.difference.value))
		       ?: compare_numbers(b->share[NEW], a->share[NEW]);
}

static void judge_rows(struct diff *diff, struct chosen *const runs[SIDES])
{
	unsigned int count = diff->rows->len;
	g_autofree struct comparison **tests = g_new(struct comparison *, count + 1);

	/* Hash order follows addresses, which must not reach the last digit of any sum. */
	g_ptr_array_sort(diff->rows, by_name);
	for (unsigned int i = 0; i <= count; i++) {
		struct diff_row *row = i < count ? diff->rows->pdata[i] : diff->total;

		average_row(diff, runs, row);
		tests[i] = &row->test;
	}
	compare_rows(&diff->design, tests, count + 1);
	g_ptr_array_sort(diff->rows, by_importance);
}

struct diff *diff_create(const char *const names[SIDES], GPtrArray *const runs[SIDES],
			 const struct diff_options *options, GError **error)
{
	g_autoptr(Diff) diff = g_new0(struct diff, 1);
	g_autofree struct chosen *all = g_new(struct chosen, runs[BASE]->len + runs[NEW]->len);
	struct chosen *const chosen[SIDES] = { all, all + runs[BASE]->len };

	diff->options = *options;
	diff->rows = g_ptr_array_new_with_free_func(row_destroy);
	diff->renames = g_array_new(false, false, sizeof(struct diff_rename));
	diff->stacks = g_ptr_array_new_with_free_func(g_free);
	diff->warnings = g_ptr_array_new_with_free_func(g_free);
	diff->notes = g_ptr_array_new_with_free_func(g_free);
	for (int s = 0; s < SIDES; s++) {
		diff->sides[s].name = g_intern_string(names[s]);
		diff->sides[s].paths = g_ptr_array_new();
	}
	if (!design_lay_out(diff, runs, chosen, error))
		return NULL;

	match_runs(diff, chosen);
	judge_rows(diff, chosen);
	facts_compare(diff, chosen);
	if (diff_is_by_caller(diff))
		renames_find(diff);
	return g_steal_pointer(&diff);
}

static bool regressed_by(const struct diff *diff, const struct diff_row *row, double points)
{
	const struct diff_side *base = &diff->sides[BASE];
	const double whole_run[] = {
		[NORMALIZE_SHARE] = 1,
		[NORMALIZE_TIME] = base->total,
		[NORMALIZE_WORK] = base->total / (base->work ?: 1),
	};

	return row->test.verdict == VERDICT_REGRESSED &&
	       (!points ||
		100 * row->test.difference.value >= points * whole_run[diff->options.normalize]);
}

bool diff_has_regression(const struct diff *diff, double points)
{
	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (regressed_by(diff, diff->rows->pdata[i], points))
			return true;
	}
	return regressed_by(diff, diff->total, points);
}

bool diff_shows(const struct diff *diff, const struct diff_row *row)
{
	return row->test.verdict == VERDICT_REGRESSED || row->test.verdict == VERDICT_IMPROVED ||
	       100 * fmax(row->share[BASE], row->share[NEW]) >= diff->options.percent_limit;
}
