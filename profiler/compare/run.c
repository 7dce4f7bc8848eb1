#include "profiler/compare/run.h"

const char *const fact_names[FACTS] = {
	[FACT_RELEASE] = "kernel",	  [FACT_BUILD] = "build",     [FACT_COMPILER] = "compiler",
	[FACT_PREEMPTION] = "preemption", [FACT_MACHINE] = "machine", [FACT_CPUS] = "cpus",
	[FACT_EVENT] = "event",		  [FACT_RATE] = "rate",	      [FACT_DEPTH] = "depth",
	[FACT_PRECISION] = "precision",	  [FACT_COMMAND] = "command",
};

static void series_destroy(gpointer data)
{
	struct series *series = data;

	g_array_unref(series->entries);
	g_clear_pointer(&series->stacks, g_hash_table_unref);
	g_free(series);
}

struct run *run_create(const char *path)
{
	struct run *run = g_new0(struct run, 1);

	run->path = g_intern_string(path);
	run->series = g_ptr_array_new_with_free_func(series_destroy);
	run->late_wrappers = g_hash_table_new(NULL, NULL);
	run->notes = g_ptr_array_new_with_free_func(g_free);
	return run;
}

void run_destroy(struct run *run)
{
	g_ptr_array_unref(run->series);
	g_hash_table_unref(run->late_wrappers);
	g_ptr_array_unref(run->notes);
	g_free(run);
}

struct series *run_series(const struct run *run, const char *event)
{
	for (unsigned int i = 0; i < run->series->len; i++) {
		struct series *series = run->series->pdata[i];

		if (series->event == event)
			return series;
	}
	return NULL;
}

struct series *run_add_series(struct run *run, const char *event)
{
	struct series *series = g_new0(struct series, 1);

	series->event = series->identity = event;
	series->entries = g_array_new(false, false, sizeof(struct entry));
	g_ptr_array_add(run->series, series);
	return series;
}

const char *run_label(const struct run *run, const char *key)
{
	g_auto(GStrv) labels = g_strsplit(run->labels ?: "", ";", -1);

	for (char **label = labels; *label; label++) {
		if (g_str_has_prefix(*label, key) && (*label)[strlen(key)] == '=')
			return g_intern_string(*label + strlen(key) + 1);
	}
	if (!strcmp(key, "host"))
		return run->host;
	return !strcmp(key, "kernel") ? run->facts[FACT_RELEASE] : NULL;
}

const char *run_fact(const struct run *run, const struct series *series, enum fact fact)
{
	switch (fact) {
	case FACT_EVENT:
		return series->event;
	case FACT_RATE:
		return series->rate;
	case FACT_PRECISION:
		return series->precision;
	default:
		return run->facts[fact];
	}
}

/* "cycles" asks for "cycles:P" too, and "cpu-clock" for "cpu-clock/freq=99/". */
bool event_is_wanted(const char *wanted, const char *name)
{
	return !wanted || (g_str_has_prefix(name, wanted) && strchr(":/", name[strlen(wanted)]));
}

static guint entry_hash(gconstpointer key)
{
	const struct entry *entry = key;

	return g_direct_hash(entry->name) + 31 * g_direct_hash(entry->caller) + entry->views;
}

static gboolean entry_equal(gconstpointer left, gconstpointer right)
{
	const struct entry *a = left, *b = right;

	return a->name == b->name && a->caller == b->caller && a->views == b->views &&
	       a->lock_class == b->lock_class && a->cut_off == b->cut_off;
}

GHashTable *entry_set_create(void)
{
	return g_hash_table_new_full(entry_hash, entry_equal, g_free, NULL);
}
