#include "profiler/compare/load.h"

#include <math.h>
#include <sys/stat.h>

#include "profiler/compare/run_read.h"
#include "profiler/compare/run_table.h"
#include "profiler/model/loader.h"
#include "profiler/model/runs.h"
#include "symbols/name.h"

/* Each is a column or a point of every curve, and each pair of neighbours a test of every row. */
#define SETS_MAX 1000

struct loading {
	struct views views;
	struct compare_options options;
	GPtrArray *notes;
	FILE *table;		   /* for an export */
	GHashTable *late_wrappers; /* of all runs, without compilers' suffixes */
};

static void *read_run(const struct load *load, void *data, GError **error)
{
	const struct loading *loading = data;

	return run_read(load->path, &load->options, &loading->views, &loading->options, error);
}

static void add_stem(void *name, void *value G_GNUC_UNUSED, void *stems)
{
	g_hash_table_add(stems, g_strndup(name, name_stem_length(name)));
}

static void take_run(const struct load *load, void *result, void *data)
{
	const struct loading *loading = data;
	struct run *run = result;

	notes_merge(loading->notes, run->notes);
	if (!loading->table) {
		g_hash_table_foreach(run->late_wrappers, add_stem, loading->late_wrappers);
		g_ptr_array_add(((struct run_set *)load->tag)->runs, run);
		return;
	}
	if (run->kernel_unnamed)
		note_add(loading->notes,
			 "%s has no kernel symbols, so no lock was found in it; give --kallsyms",
			 run->path);
	run_table_write(run, loading->table);
	run_destroy(run);
}

static bool load_runs(struct loading *loading, const GArray *loads, GError **error)
{
	struct loader loader = { read_run, take_run, (GDestroyNotify)run_destroy, loading };

	return !loads->len || loader_run(&loader, loads, error);
}

static bool can_read_again(const GArray *loads)
{
	for (unsigned int i = 0; i < loads->len; i++) {
		const char *path = g_array_index(loads, struct load, i).path;
		struct stat status;

		if (!strcmp(path, "-") || stat(path, &status) || S_ISFIFO(status.st_mode))
			return false;
	}
	return true;
}

/*
 * Where an earlier release trimmed chains at a function that is now a wrapper, its callers are
 * lost. All runs are then read again and charged to that function, or time would seem to move.
 */
static bool load_alike(struct loading *loading, GArray *loads, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) again = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	loading->late_wrappers = seen;
	if (!load_runs(loading, loads, error))
		return false;
	if (!g_hash_table_size(seen) || !can_read_again(loads))
		return true;
	for (unsigned int i = 0; i < loads->len; i++) {
		struct load *load = &g_array_index(loads, struct load, i);

		load->options.locks.not_wrappers = seen;
		g_ptr_array_set_size(((struct run_set *)load->tag)->runs, 0);
	}
	loading->late_wrappers = again;
	return load_runs(loading, loads, error);
}

/* A trend has all classes in its rows. A diff has spinlocks, and tests the others by themselves. */
static struct views choose_views(const struct set_input *input)
{
	if (input->reading.locks.classes)
		return (struct views){ 1, { input->reading.locks.classes } };
	if (!input->role)
		return (struct views){ 1, { LOCK_KERNEL_CLASSES } };
	return (struct views){ 3, { LOCK_TEXT | LOCK_SPIN, LOCK_SLEEP, LOCK_WRAPPER } };
}

static bool fill_sets(struct loading *loading, const struct set_input *inputs, GPtrArray *sets,
		      GError **error)
{
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct load));

	for (unsigned int s = 0; s < sets->len; s++) {
		g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
		struct run_set *set = sets->pdata[s];

		if (!is_run_table(inputs[s].path)) {
			if (!runs_list(inputs[s].path, paths, error))
				return false;
			loads_add(loads, paths, &inputs[s].reading, set);
			continue;
		}
		if (!loading->options.lock_parent)
			note_add(loading->notes,
				 "a run table holds lock time alone, so --lock-parent is implied");
		loading->options.lock_parent = true;
		if (!run_table_read(inputs[s].path, &inputs[s].reading, &loading->views,
				    &loading->options, set->runs, loading->notes, error))
			return false;
	}
	return load_alike(loading, loads, error);
}

/* A release candidate comes before its release. */
static char *version_key(const char *name)
{
	GString *key = g_string_new(name);

	g_string_replace(key, "-rc", "\1", 0);
	return g_string_free(g_string_append_c(key, '\2'), false);
}

static gint by_version(gconstpointer left, gconstpointer right)
{
	g_autofree char *a = version_key((*(const struct run_set *const *)left)->name);
	g_autofree char *b = version_key((*(const struct run_set *const *)right)->name);

	return strverscmp(a, b);
}

static gint by_number(gconstpointer left, gconstpointer right)
{
	return compare_numbers((*(const struct run_set *const *)left)->number,
			       (*(const struct run_set *const *)right)->number);
}

/* 6.9 and 6.12 are versions. Among whole numbers, or fractions below 1, a dot is a decimal one. */
static void sort_sets(GPtrArray *sets)
{
	bool numbers = true, dotted = false, small = false;

	for (unsigned int s = 0; s < sets->len; s++) {
		struct run_set *set = sets->pdata[s];
		char *end;

		set->number = g_ascii_strtod(set->name, &end);
		numbers = numbers && !*end && isfinite(set->number) && !strpbrk(set->name, "xX");
		dotted |= strchr(set->name, '.') != NULL;
		small |= set->number < 1 || !strchr(set->name, '.');
	}
	numbers = numbers && (!dotted || small);
	for (unsigned int s = 0; !numbers && s < sets->len; s++)
		((struct run_set *)sets->pdata[s])->number = NAN;
	g_ptr_array_sort(sets, numbers ? by_number : by_version);
}

/* Moves the runs of @pool into the sets of @by_value, which are also added to @sets. */
static bool deal_runs(struct run_set *pool, const char *label, GHashTable *by_value,
		      GPtrArray *sets, GError **error)
{
	for (unsigned int i = 0; i < pool->runs->len; i++) {
		if (!run_label(set_run(pool, i), label))
			return fail(error,
				    "%s has no label '%s'; record it with --label %s=VALUE, or use "
				    "kernel or host",
				    set_run(pool, i)->path, label, label);
	}

	size_t count;
	g_autofree struct run **runs = (struct run **)g_ptr_array_steal(pool->runs, &count);

	for (size_t i = 0; i < count; i++) {
		const char *value = run_label(runs[i], label);
		struct run_set *set = g_hash_table_lookup(by_value, value);

		if (!set) {
			set = set_create(value, NULL);
			g_hash_table_insert(by_value, (char *)value, set);
			g_ptr_array_add(sets, set);
		}
		g_ptr_array_add(set->runs, runs[i]);
	}
	return true;
}

static bool regroup(GPtrArray *sets, const char *label, GError **error)
{
	g_autoptr(GHashTable) by_value = g_hash_table_new(NULL, NULL);
	unsigned int pools = sets->len;

	for (unsigned int s = 0; s < pools; s++) {
		if (!deal_runs(sets->pdata[s], label, by_value, sets, error))
			return false;
	}
	g_ptr_array_remove_range(sets, 0, pools);
	if (sets->len < 2)
		return fail(error, "all runs have %s=%s, and a trend needs two values or more",
			    label, ((struct run_set *)sets->pdata[0])->name);
	sort_sets(sets);
	return true;
}

struct study *study_load(const struct set_input *inputs, unsigned int count, const char *label,
			 const struct compare_options *options, GPtrArray *notes, GError **error)
{
	g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)set_destroy);
	struct loading loading = { choose_views(inputs), *options, notes };
	const struct filter *filter = &inputs->reading.filter;

	for (unsigned int s = 0; s < count; s++)
		g_ptr_array_add(sets, set_create(inputs[s].path, inputs[s].role));
	if (!fill_sets(&loading, inputs, sets, error) || (label && !regroup(sets, label, error)))
		return NULL;
	if (sets->len > SETS_MAX) {
		fail(error, "there are %u sets, and a trend takes at most %d; choose fewer",
		     sets->len, SETS_MAX);
		return NULL;
	}

	struct study *study = study_create(sets, label, &loading.views, &loading.options, error);

	if (study && !study->rows->len && !study->class_count && (filter->symbols || filter->dsos))
		note_add(study->warnings,
			 "%s matches no row in any run. Check the names without it.",
			 filter->symbols ? "--symbols" : "--dsos");
	return study;
}

bool runs_export(const GPtrArray *paths, const struct recording_options *reading, const char *event,
		 FILE *out, GPtrArray *notes, GError **error)
{
	struct loading loading = {
		run_table_views, { .event = event, .lock_parent = true }, notes, out
	};
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct load));

	if (reading->locks.classes)
		note_add(notes, "a run table holds the samples of every kernel class; give --locks "
				"to diff or trend");
	loads_add(loads, paths, reading, NULL);
	run_table_write_header(out);
	return load_runs(&loading, loads, error);
}
