#include "profiler/compare/match.h"

struct matcher {
	struct study *study;
	GHashTable *rows; /* struct study_row, which study.rows will own */
	/* symbol -> its file, or NULL if it has several: in the last set, and in the others */
	GHashTable *last_dsos, *earlier_dsos;
	GHashTable *used_aliases; /* set of earlier names */
};

static struct study_row *row_create(const struct study *study, struct row_name name)
{
	struct study_row *row = g_malloc0(sizeof(*row) + study->count * sizeof(*row->cells));

	row->name = name;
	row->test.sets = g_new0(struct measurement, study->count);
	for (unsigned int s = 0; s < study->count; s++) {
		row->cells[s].callers = weights_create();
		row->test.sets[s].runs = g_new0(struct observation, study->sets[s]->runs->len);
	}
	return row;
}

void row_destroy(struct study_row *row, unsigned int sets)
{
	for (unsigned int s = 0; s < sets; s++) {
		g_hash_table_unref(row->cells[s].callers);
		g_free(row->test.sets[s].runs);
	}
	g_free(row->test.sets);
	g_free(row);
}

static const char *aliased(struct matcher *matcher, unsigned int s, const char *symbol)
{
	if (s + 1 < matcher->study->count &&
	    g_hash_table_contains(matcher->study->options.aliases, symbol))
		g_hash_table_add(matcher->used_aliases, (char *)symbol);
	return study_name(matcher->study, s, symbol);
}

static void find_dsos(struct matcher *matcher, unsigned int s, GHashTable *dsos)
{
	const struct run_set *set = matcher->study->sets[s];
	GHashTableIter iter;
	gpointer key, known;

	for (unsigned int i = 0; i < set->runs->len; i++) {
		g_hash_table_iter_init(&iter, set->series[i]->rows);
		while (g_hash_table_iter_next(&iter, &key, NULL)) {
			const struct row_name *name = key;
			const char *symbol = aliased(matcher, s, name->symbol);
			bool several = g_hash_table_lookup_extended(dsos, symbol, NULL, &known) &&
				       known != name->dso;

			g_hash_table_insert(dsos, (char *)symbol,
					    several ? NULL : (char *)name->dso);
		}
	}
}

/*
 * A name that is in one file before and after is one function, even if the files differ: it may
 * have moved into a module, or its library may have a new version in its name.
 */
static struct study_row *row_get(struct matcher *matcher, unsigned int s, struct row_name name)
{
	name.symbol = aliased(matcher, s, name.symbol);
	if (*name.symbol != '[' && g_hash_table_lookup(matcher->earlier_dsos, name.symbol))
		name.dso = g_hash_table_lookup(matcher->last_dsos, name.symbol) ?: name.dso;

	struct study_row *row = g_hash_table_lookup(matcher->rows, &name);

	if (!row) {
		row = row_create(matcher->study, name);
		g_hash_table_add(matcher->rows, row);
		g_ptr_array_add(matcher->study->rows, row);
	}
	return row;
}

static void match_run(struct matcher *matcher, unsigned int s, unsigned int run)
{
	const struct series *series = matcher->study->sets[s]->series[run];
	GHashTableIter rows, callers;
	gpointer key, caller, weight;

	matcher->study->total->test.sets[s].runs[run] = series->locks;
	g_hash_table_iter_init(&rows, series->rows);
	while (g_hash_table_iter_next(&rows, &key, NULL)) {
		const struct run_row *from = key;
		struct study_row *row = row_get(matcher, s, from->name);

		observation_add(&row->test.sets[s].runs[run], from->seen);
		g_hash_table_iter_init(&callers, from->callers);
		while (g_hash_table_iter_next(&callers, &caller, &weight))
			weights_add(row->cells[s].callers, aliased(matcher, s, caller),
				    *(double *)weight);
	}
}

static void warn_of_unused_aliases(const struct matcher *matcher)
{
	struct study *study = matcher->study;
	g_autoptr(GList) names = g_hash_table_get_keys(study->options.aliases);

	names = g_list_sort(names, (GCompareFunc)strcmp);
	for (const GList *name = names; name; name = name->next) {
		if (!g_hash_table_contains(matcher->used_aliases, name->data))
			note_add(study->warnings,
				 "An alias renamed nothing: the base side has no row called %s.",
				 (const char *)name->data);
	}
}

static void average_row(gpointer data, gpointer context)
{
	const struct study *study = context;
	struct study_row *row = data;

	for (unsigned int s = 0; s < study->count; s++) {
		const struct run_set *set = study->sets[s];
		struct cell *cell = &row->cells[s];

		for (unsigned int i = 0; i < set->runs->len; i++) {
			double amount = row->test.sets[s].runs[i].amount;

			cell->share += amount / set->series[i]->total.amount;
			cell->amount += amount;
		}
		cell->share /= set->runs->len;
		cell->amount /= set->runs->len;
	}
}

static gint by_name(gconstpointer left, gconstpointer right)
{
	const struct row_name *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->symbol, b->symbol) ?: strcmp(a->dso, b->dso);
}

void rows_match(struct study *study)
{
	g_autoptr(GHashTable) rows = row_table_create(NULL);
	g_autoptr(GHashTable) last_dsos = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) earlier_dsos = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) used_aliases = g_hash_table_new(NULL, NULL);
	struct matcher matcher = { study, rows, last_dsos, earlier_dsos, used_aliases };

	study->total = row_create(study, (struct row_name){ 0 });
	for (unsigned int s = 0; s < study->count; s++)
		find_dsos(&matcher, s, s + 1 < study->count ? earlier_dsos : last_dsos);
	for (unsigned int s = 0; s < study->count; s++) {
		for (unsigned int i = 0; i < study->sets[s]->runs->len; i++)
			match_run(&matcher, s, i);
	}
	warn_of_unused_aliases(&matcher);
	average_row(study->total, study);
	g_ptr_array_foreach(study->rows, average_row, study);
	/* Hash order follows addresses, which must not reach the last digit of any sum. */
	g_ptr_array_sort(study->rows, by_name);
}
