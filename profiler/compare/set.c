#include "profiler/compare/set.h"

struct run_set *set_create(const char *name, const char *role)
{
	struct run_set *set = g_new0(struct run_set, 1);

	set->name = g_intern_string(name);
	set->role = g_intern_string(role);
	set->runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
	return set;
}

void set_destroy(struct run_set *set)
{
	g_ptr_array_unref(set->runs);
	g_free(set->series);
	g_free(set->design.boot);
	g_free(set->design.divisor);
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
		set->boots_known = set->boots_known && set_run(set, i)->boot_id;

	design->boot = g_new0(unsigned int, design->runs);
	for (unsigned int i = 0; i < design->runs; i++) {
		const char *id = set->boots_known ? set_run(set, i)->boot_id : NULL;

		if (!g_hash_table_contains(numbers, id))
			g_hash_table_insert(numbers, (char *)id, GUINT_TO_POINTER(++design->boots));
		design->boot[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, id)) - 1;
	}
	design->boot_id = set->boots_known && design->boots == 1 ? set_run(set, 0)->boot_id : NULL;
}

static void gather_fact(struct run_set *set, enum fact fact)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();

	for (unsigned int i = 0; i < set->runs->len; i++) {
		const char *value = fact == FACT_EVENT	? set->series[i]->event
				    : fact == FACT_RATE ? set->series[i]->rate
							: set_run(set, i)->facts[fact];

		if (value && !g_ptr_array_find(values, value, NULL))
			g_ptr_array_add(values, (char *)value);
	}
	set->mixed_facts |= (values->len > 1) << fact;
	g_ptr_array_add(values, NULL);

	g_autofree char *joined = g_strjoinv(", ", (char **)values->pdata);

	set->facts[fact] = *joined ? g_intern_string(joined) : NULL;
}

static void gather_figures(struct run_set *set)
{
	unsigned int runs = set->runs->len;
	double cut_off = 0, locks = 0;
	bool all_work = true;

	set->in_ns = set->series[0]->timer || set->series[0]->waits;
	for (unsigned int i = 0; i < runs; i++) {
		const struct series *series = set->series[i];
		const struct run *run = set_run(set, i);

		set->samples += series->total.count / runs;
		set->total += series->total.amount / runs;
		set->duration_ns += run->duration_ns / runs;
		set->lost += run->lost / runs;
		set->work += run->work / runs;
		set->throughput += run->work * 1e9 / MAX(run->duration_ns, 1) / runs;
		all_work = all_work && run->work;
		cut_off += series->cut_off;
		locks += series->locks.count;
	}
	set->cut_off = locks ? cut_off / locks : 0;
	if (!all_work)
		set->work = set->throughput = 0;
}

bool set_lay_out(struct run_set *set, const struct compare_options *options, GError **error)
{
	set->design.runs = set->runs->len;
	set->design.divisor = g_new(double, set->runs->len);
	for (unsigned int i = 0; i < set->runs->len; i++) {
		const struct run *run = set_run(set, i);
		const double divisors[] = {
			[NORMALIZE_SHARE] = set->series[i]->total.amount,
			[NORMALIZE_TIME] = 1,
			[NORMALIZE_WORK] = run->work,
		};

		if (options->normalize == NORMALIZE_WORK && !run->work)
			return fail(
				error,
				"%s has no operation count for --normalize work; record it with "
				"--work REGEX",
				run->path);
		if (run->kernel_unnamed && options->lock_parent)
			return fail(error,
				    "%s has no kernel symbols to find locks by; give the "
				    "/proc/kallsyms of its kernel with --%s-kallsyms",
				    run->path, set->role);
		set->design.divisor[i] = divisors[options->normalize];
	}
	group_by_boot(set);
	for (int fact = 0; fact < FACTS; fact++)
		gather_fact(set, fact);
	gather_figures(set);
	return true;
}
