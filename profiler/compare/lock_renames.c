#include "profiler/compare/lock_renames.h"

/* The part of their functions that two names must share. Many are renamed with the structure. */
#define SAME_TAKERS_MIN 0.1

/* Each named lock -> weights of the functions that take it, and of their callers. */
static GHashTable *find_takers(const struct study *study, unsigned int s)
{
	GHashTable *locks =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	const struct run_set *set = study->sets[s];

	for (unsigned int run = 0; run < set->runs->len; run++) {
		const GArray *entries = set->series[run]->entries;

		for (unsigned int i = 0; i < entries->len; i++) {
			const struct entry *entry = &g_array_index(entries, struct entry, i);

			if (!entry->lock_class || !lockname_is_real(entry->name->lockname))
				continue;

			const char *lock = study_name(study, s, entry->name->lockname);
			GHashTable *takers = g_hash_table_lookup(locks, lock);

			if (!takers)
				g_hash_table_insert(locks, (char *)lock, takers = weights_create());
			weights_add(takers, entry->name->symbol, entry->seen.count);
			/* Only one build may take it through a wrapper. */
			if (entry->caller)
				weights_add(takers, entry->caller, entry->seen.count);
		}
	}
	return locks;
}

/* That both are called "lock" or "mutex" says nothing. */
static bool is_same_member(const char *a, const char *b)
{
	const char *member = strchr(a, '.');

	return member && !g_strcmp0(member, strchr(b, '.')) && strcmp(member, ".lock") != 0 &&
	       strcmp(member, ".mutex") != 0;
}

/* The one lock that @after alone has and that could be @lock of @before, or NULL. */
static const char *find_successor(const char *lock, GHashTable *before, GHashTable *after)
{
	const char *found = NULL;
	GHashTableIter iter;
	gpointer name, takers;

	g_hash_table_iter_init(&iter, after);
	while (g_hash_table_iter_next(&iter, &name, &takers)) {
		if (!is_same_member(lock, name) || g_hash_table_contains(before, name) ||
		    weights_overlap(g_hash_table_lookup(before, lock), takers) < SAME_TAKERS_MIN)
			continue;
		if (found)
			return NULL;
		found = name;
	}
	return found;
}

static void add_step(GHashTable *renames, GHashTable *before, GHashTable *after)
{
	GHashTableIter iter;
	gpointer lock;

	g_hash_table_iter_init(&iter, before);
	while (g_hash_table_iter_next(&iter, &lock, NULL)) {
		const char *next = g_hash_table_contains(after, lock)
					   ? NULL
					   : find_successor(lock, before, after);

		if (next)
			g_hash_table_insert(renames, lock,
					    g_hash_table_lookup(renames, next) ?: (char *)next);
	}
}

/* Backwards, so that a lock that was renamed twice gets its last name. */
GHashTable *lock_renames_find(const struct study *study)
{
	GHashTable *renames = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) after = find_takers(study, study->count - 1);

	for (unsigned int s = study->count - 1; s--;) {
		GHashTable *before = find_takers(study, s);

		add_step(renames, before, after);
		g_hash_table_unref(after);
		after = before;
	}
	return renames;
}
