#include "profiler/compare/match.h"

struct matcher {
	struct study *study;
	unsigned int view;
	const struct sort_order *sort;
	struct study_row *total;
	GPtrArray *rows;
	GHashTable *by_name;  /* a row's name -> the row */
	GHashTable *by_entry; /* an entry's name -> its row, within one set */
	/* symbol -> its file, or NULL if it has several: in the last set, and in the others */
	GHashTable *last_dsos, *earlier_dsos;
};

struct study_row *row_create(struct study *study, const char *label)
{
	struct study_row *row = g_malloc0(sizeof(*row) + study->count * sizeof(*row->cells));

	row->label = g_intern_string(label);
	row->design = study->design;
	row->test.sets = g_new0(struct measurement, study->count);
	for (unsigned int s = 0; s < study->count; s++) {
		row->cells[s].symbols = weights_create();
		row->cells[s].callers = weights_create();
		row->cells[s].locks = weights_create();
		row->test.sets[s].runs = g_new0(struct observation, study->sets[s]->runs->len);
	}
	row->steps = study->count > 2 ? g_new0(struct comparison, study->count - 1) : &row->test;
	for (unsigned int s = 0; study->count > 2 && s + 1 < study->count; s++)
		row->steps[s].sets = g_memdup2(row->test.sets + s, 2 * sizeof(struct measurement));
	g_ptr_array_add(study->all_rows, row);
	return row;
}

void row_destroy(gpointer data)
{
	struct study_row *row = data;

	for (unsigned int s = 0; s < row->design->count; s++) {
		g_hash_table_unref(row->cells[s].symbols);
		g_hash_table_unref(row->cells[s].callers);
		g_hash_table_unref(row->cells[s].locks);
		g_free(row->test.sets[s].runs);
	}
	if (row->steps != &row->test) {
		for (unsigned int s = 0; s + 1 < row->design->count; s++)
			g_free(row->steps[s].sets);
		g_free(row->steps);
	}
	g_free(row->test.sets);
	g_free(row);
}

void row_average(const struct study *study, struct study_row *row)
{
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

static void find_dsos(const struct matcher *matcher, unsigned int s, const struct series *series,
		      GHashTable *dsos)
{
	for (unsigned int i = 0; i < series->entries->len; i++) {
		const struct entry *entry = &g_array_index(series->entries, struct entry, i);
		const char *symbol = study_name(matcher->study, s, entry->name->symbol);
		gpointer known;

		if (!(entry->views & 1 << matcher->view))
			continue;
		if (!g_hash_table_lookup_extended(dsos, symbol, NULL, &known))
			g_hash_table_insert(dsos, (char *)symbol, (char *)entry->name->dso);
		else if (known != entry->name->dso)
			g_hash_table_insert(dsos, (char *)symbol, NULL);
	}
}

/* A kernel function needs no file beside it. */
static char *row_label(const struct row_name *name, const struct sort_order *sort)
{
	GString *label = g_string_new(NULL);

	for (unsigned int i = 0; i < sort->count; i++) {
		const char *key = sort->keys[i]->name, *value = row_name_value(name, sort, i);

		if (name->symbol && !strcmp(key, "dso"))
			continue;
		g_string_append(label, label->len ? " / " : "");
		if (sort->keys[i]->numeric)
			g_string_append_printf(label, "%s ", key);
		g_string_append(label, value);
		if (name->dso && !strcmp(key, "symbol") &&
		    (!g_str_has_prefix(name->dso, "[kernel.") || !strcmp(value, UNKNOWN_NAME)))
			g_string_append_printf(label, " in %s", name->dso);
	}
	return g_string_free(label, false);
}

/*
 * A name that is in one file before and after is one function, even if the files differ: it may
 * have moved into a module, or its library may have a new version in its name.
 */
static const struct row_name *row_name_of(const struct matcher *matcher, unsigned int s,
					  struct row_name full)
{
	struct row_name name = { 0 };

	full.symbol = study_name(matcher->study, s, full.symbol);
	full.lockname = study_name(matcher->study, s, full.lockname);
	if (*full.symbol != '[' && g_hash_table_lookup(matcher->earlier_dsos, full.symbol))
		full.dso = g_hash_table_lookup(matcher->last_dsos, full.symbol) ?: full.dso;
	for (unsigned int i = 0; i < matcher->sort->count; i++)
		*row_name_slot(&name, matcher->sort, i) =
			row_name_value(&full, matcher->sort, i)
				?: g_intern_static_string(UNKNOWN_NAME);
	return row_name_intern(&name);
}

static struct study_row *row_get(struct matcher *matcher, unsigned int s, const struct entry *entry)
{
	struct study_row *row = g_hash_table_lookup(matcher->by_entry, entry->name);

	if (row)
		return row;

	const struct row_name *name = row_name_of(matcher, s, *entry->name);

	row = g_hash_table_lookup(matcher->by_name, name);
	if (!row) {
		g_autofree char *label = row_label(name, matcher->sort);

		row = row_create(matcher->study, label);
		row->name = name;
		g_hash_table_insert(matcher->by_name, (void *)name, row);
		g_ptr_array_add(matcher->rows, row);
	}
	g_hash_table_insert(matcher->by_entry, (void *)entry->name, row);
	return row;
}

static void match_run(struct matcher *matcher, unsigned int s, unsigned int run)
{
	const struct study *study = matcher->study;
	const GArray *entries = study->sets[s]->series[run]->entries;

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		if (!(entry->views & 1 << matcher->view))
			continue;

		struct study_row *row = row_get(matcher, s, entry);
		struct cell *cell = &row->cells[s];
		const char *lock = study_name(study, s, entry->name->lockname);
		double weight = entry->seen.count;

		observation_add(&row->test.sets[s].runs[run], entry->seen);
		if (matcher->total && entry->lock_class)
			observation_add(&matcher->total->test.sets[s].runs[run], entry->seen);
		weights_add(cell->symbols, study_name(study, s, entry->name->symbol), weight);
		if (entry->caller)
			weights_add(cell->callers, study_name(study, s, entry->caller), weight);
		if (lockname_is_real(lock))
			weights_add(cell->locks,
				    g_hash_table_lookup(study->lock_renames, lock) ?: lock, weight);
	}
}

static gint by_name(gconstpointer left, gconstpointer right)
{
	const struct study_row *a = *(void *const *)left, *b = *(void *const *)right;

	return row_name_compare(a->name, b->name);
}

GPtrArray *rows_match(struct study *study, unsigned int view, const struct sort_order *sort,
		      struct study_row *total)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
	GPtrArray *rows = g_ptr_array_new();
	struct matcher matcher = { study, view, sort, total, rows, names, entries, last, earlier };

	for (unsigned int s = 0; s < study->count; s++) {
		for (unsigned int i = 0; i < study->sets[s]->runs->len; i++)
			find_dsos(&matcher, s, study->sets[s]->series[i],
				  s + 1 < study->count ? earlier : last);
	}
	for (unsigned int s = 0; s < study->count; s++) {
		g_hash_table_remove_all(entries);
		for (unsigned int i = 0; i < study->sets[s]->runs->len; i++)
			match_run(&matcher, s, i);
	}
	if (total)
		row_average(study, total);
	for (unsigned int i = 0; i < rows->len; i++)
		row_average(study, rows->pdata[i]);
	/* The order of a table's lines must not reach the last digit of any sum. */
	g_ptr_array_sort(rows, by_name);
	return rows;
}

static bool set_has_name(const struct run_set *set, const char *name)
{
	for (unsigned int run = 0; run < set->runs->len; run++) {
		const GArray *entries = set->series[run]->entries;

		for (unsigned int i = 0; i < entries->len; i++) {
			const struct entry *entry = &g_array_index(entries, struct entry, i);

			if (entry->name->symbol == name || entry->name->lockname == name ||
			    entry->caller == name)
				return true;
		}
	}
	return false;
}

void aliases_check(struct study *study)
{
	GHashTable *aliases = study->options.aliases;
	g_autoptr(GList) names = aliases ? g_hash_table_get_keys(aliases) : NULL;

	names = g_list_sort(names, (GCompareFunc)strcmp);
	for (const GList *name = names; name; name = name->next) {
		bool found = false;

		for (unsigned int s = 0; s + 1 < study->count; s++)
			found = found || set_has_name(study->sets[s], name->data);
		if (!found)
			note_add(study->warnings, "An alias renamed nothing: %s row called %s.",
				 study->sets[0]->is_side ? "the base side has no"
							 : "no set before the last has a",
				 (const char *)name->data);
	}
}
