#include "profiler/compare/set.h"

#include <math.h>

/* Of a fact in which the runs differ. A fleet can have thousands. */
#define FACT_VALUES_MAX 6

struct run_set *set_create(const char *name, const char *role)
{
	struct run_set *set = g_new0(struct run_set, 1);
	g_autofree char *title =
		role ? g_strconcat(role, " side", NULL) : g_strconcat("set ", name, NULL);

	set->name = g_intern_string(name);
	set->role = g_intern_string(role ?: name);
	set->is_side = role;
	set->number = NAN;
	set->title = g_intern_string(title);
	set->runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
	return set;
}

void set_destroy(struct run_set *set)
{
	g_ptr_array_unref(set->runs);
	g_free(set->series);
	g_free(set->design.boot);
	for (int i = 0; i < NORMALIZATIONS; i++)
		g_free(set->divisors[i]);
	g_free(set);
}

static const struct series *find_series(const struct run *run, const char *identity)
{
	for (unsigned int i = 0; i < run->series->len; i++) {
		const struct series *series = run->series->pdata[i];

		if (series->identity == identity)
			return series;
	}
	return NULL;
}

const struct run *set_choose(struct run_set *set, const char *identity)
{
	set->series = g_renew(const struct series *, set->series, set->runs->len);
	for (unsigned int i = 0; i < set->runs->len; i++) {
		set->series[i] = find_series(set_run(set, i), identity);
		if (!set->series[i])
			return set_run(set, i);
	}
	return NULL;
}

/* A run without a boot id may share its boot with any other, so then the set counts as one. */
static void group_by_boot(struct run_set *set)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* from 1 */
	struct design_set *design = &set->design;

	set->boots_known = true;
	for (unsigned int i = 0; i < design->runs; i++)
		set->boots_known = set->boots_known && set_run(set, i)->unit;

	design->boot = g_new0(unsigned int, design->runs);
	for (unsigned int i = 0; i < design->runs; i++) {
		const char *id = set->boots_known ? set_run(set, i)->unit : NULL;

		if (!g_hash_table_contains(numbers, id))
			g_hash_table_insert(numbers, (char *)id, GUINT_TO_POINTER(++design->boots));
		design->boot[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, id)) - 1;
	}
	design->boot_id = set->boots_known && design->boots == 1 ? set_run(set, 0)->boot_id : NULL;
}

static void gather_fact(struct run_set *set, enum fact fact)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();

	for (unsigned int i = 0; i < set->runs->len && values->len <= FACT_VALUES_MAX; i++) {
		const char *value = run_fact(set_run(set, i), set->series[i], fact);

		if (value && !g_ptr_array_find(values, value, NULL))
			g_ptr_array_add(values, (char *)value);
	}
	if (values->len > FACT_VALUES_MAX)
		values->pdata[FACT_VALUES_MAX] = "...";
	set->mixed_facts |= (values->len > 1) << fact;
	g_ptr_array_add(values, NULL);

	g_autofree char *joined = g_strjoinv(", ", (char **)values->pdata);

	set->facts[fact] = *joined ? g_intern_string(joined) : NULL;
}

static double share_cut_off(const struct run_set *set)
{
	double cut_off = 0, locks = 0;

	for (unsigned int i = 0; i < set->runs->len; i++) {
		const GArray *entries = set->series[i]->entries;

		for (unsigned int n = 0; n < entries->len; n++) {
			const struct entry *entry = &g_array_index(entries, struct entry, n);

			if (!(entry->views & 1) || !entry->lock_class)
				continue;
			locks += entry->seen.count;
			cut_off += entry->cut_off ? entry->seen.count : 0;
		}
	}
	return locks ? cut_off / locks : 0;
}

static void gather_figures(struct run_set *set)
{
	unsigned int runs = set->runs->len;
	bool all_work = true;

	set->in_ns = set->series[0]->timer || set->series[0]->waits;
	set->cut_off = share_cut_off(set);
	for (unsigned int i = 0; i < runs; i++) {
		const struct series *series = set->series[i];
		const struct run *run = set_run(set, i);

		set->samples += series->total.count / runs;
		set->total += series->total.amount / runs;
		set->duration_ns += run->duration_ns / runs;
		set->lost += run->lost / runs;
		set->throttles += run->throttles;
		set->work += run->work / runs;
		set->throughput += run->throughput / runs;
		all_work = all_work && run->work && run->throughput;
	}
	if (!all_work)
		set->work = set->throughput = 0;
}

static bool check_run(const struct run_set *set, const struct run *run,
		      const struct compare_options *options, GError **error)
{
	if (options->normalize == NORMALIZE_WORK && !run->work)
		return fail(error,
			    "%s has no operation count for --normalize work; record it with --work "
			    "REGEX",
			    run->path);
	if (run->kernel_unnamed && options->lock_parent)
		return fail(error,
			    "%s has no kernel symbols to find locks by; give the /proc/kallsyms of "
			    "its kernel with --%s%skallsyms",
			    run->path, set->is_side ? set->role : "", set->is_side ? "-" : "");
	return true;
}

bool set_lay_out(struct run_set *set, const struct compare_options *options, GError **error)
{
	set->design.runs = set->runs->len;
	for (int i = 0; i < NORMALIZATIONS; i++)
		set->divisors[i] = g_new(double, set->runs->len);
	for (unsigned int i = 0; i < set->runs->len; i++) {
		if (!check_run(set, set_run(set, i), options, error))
			return false;
		set->divisors[NORMALIZE_SHARE][i] = set->series[i]->total.amount;
		set->divisors[NORMALIZE_TIME][i] = 1;
		set->divisors[NORMALIZE_WORK][i] = set_run(set, i)->work;
	}
	group_by_boot(set);
	for (int fact = 0; fact < FACTS; fact++)
		gather_fact(set, fact);
	gather_figures(set);
	return true;
}
