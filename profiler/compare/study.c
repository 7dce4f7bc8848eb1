#include "profiler/compare/study.h"

#include "profiler/compare/causes.h"
#include "profiler/compare/facts.h"
#include "profiler/compare/judge.h"
#include "profiler/compare/lock_renames.h"
#include "profiler/compare/match.h"

/* Operations are no random arrivals, so their count has next to no error of its own. */
#define THROUGHPUT_COUNT 1e8

const char *const normalize_names[] = { "share", "time", "work", NULL };

void study_destroy(struct study *study)
{
	g_ptr_array_unref(study->all_rows);
	g_clear_pointer(&study->rows, g_ptr_array_unref);
	g_clear_pointer(&study->lock_renames, g_hash_table_unref);
	for (unsigned int i = 0; i < study->class_count; i++)
		g_ptr_array_unref(study->classes[i].rows);
	for (int i = 0; i < NORMALIZATIONS; i++)
		g_free(study->designs[i].sets);
	for (unsigned int s = 0; s < study->count; s++)
		set_destroy(study->sets[s]);
	g_free(study->sets);
	g_ptr_array_unref(study->warnings);
	g_ptr_array_unref(study->notes);
	g_free(study);
}

/* The first event that every run has. Failing that, each set's own first. */
static bool choose_event(struct study *study, GError **error)
{
	const struct run *first = set_run(study->sets[0], 0);

	for (unsigned int i = 0; i < first->series->len; i++) {
		const struct series *series = first->series->pdata[i];
		unsigned int s = 0;

		while (s < study->count && !set_choose(study->sets[s], series->identity))
			s++;
		if (s == study->count)
			return true;
	}
	for (unsigned int s = 0; s < study->count; s++) {
		first = set_run(study->sets[s], 0);

		const struct series *series = first->series->pdata[0];
		const struct run *odd = set_choose(study->sets[s], series->identity);

		if (odd)
			return fail(error,
				    "%s recorded %s, and %s did not; keep only repeats of one "
				    "experiment in a folder",
				    first->path, series->event, odd->path);
	}
	return true;
}

static void note_other_events(struct study *study)
{
	const GPtrArray *all = set_run(study->sets[0], 0)->series;
	g_autoptr(GString) others = g_string_new(NULL);

	for (unsigned int i = 0; i < all->len; i++) {
		const struct series *series = all->pdata[i];

		if (series != study->sets[0]->series[0])
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       series->event);
	}
	if (others->len)
		note_add(study->notes, "Only %s is compared. --event picks another: %s.",
			 study->event, others->str);
}

static bool same_unit(const struct series *a, const struct series *b)
{
	return a->identity == b->identity || (a->timer && b->timer);
}

static bool check_units(const struct study *study, const struct run_set *set, GError **error)
{
	const struct series *first = study->sets[0]->series[0], *other = set->series[0];

	if (first->waits != other->waits)
		return fail(error,
			    "%s has %s and %s has %s, which cannot be compared; record both sides "
			    "alike",
			    set_run(study->sets[0], 0)->path, first->event, set_run(set, 0)->path,
			    other->event);
	if (study->options.normalize != NORMALIZE_SHARE && !same_unit(first, other))
		return fail(error,
			    "%s and %s have different units; compare them with --normalize share, "
			    "or record both with the same -e",
			    first->event, other->event);
	return true;
}

static const struct run *find_run(const struct study *study, bool (*test)(const struct run *run))
{
	for (unsigned int s = 0; s < study->count; s++) {
		for (unsigned int i = 0; i < study->sets[s]->runs->len; i++) {
			if (test(set_run(study->sets[s], i)))
				return set_run(study->sets[s], i);
		}
	}
	return NULL;
}

static bool lacks_work(const struct run *run)
{
	return !run->work || !run->throughput;
}

static bool has_work(const struct run *run)
{
	return !lacks_work(run);
}

static bool lacks_locknames(const struct run *run)
{
	return !run->has_locknames;
}

static bool is_preempt_rt(const struct run *run)
{
	return !g_strcmp0(run->facts[FACT_PREEMPTION], "PREEMPT_RT");
}

static bool settle_options(struct study *study, GError **error)
{
	struct compare_options *options = &study->options;
	const struct run *unnamed = find_run(study, lacks_locknames);
	const struct run *uncounted = find_run(study, lacks_work);

	options->lock_parent |= study->waits;
	if (options->prefer_work && !uncounted)
		options->normalize = NORMALIZE_WORK;
	if (uncounted && find_run(study, has_work))
		note_add(study->notes, "%s has no operation count, so throughput is not compared.",
			 uncounted->path);
	if (unnamed && sort_order_find(&options->sort, "lockname") >= 0)
		return fail(error,
			    "%s has no lock names; sort by symbol, or record it again with 'lprof "
			    "record -g' as root",
			    unnamed->path);
	return options->sort.count ||
	       sort_order_parse(options->prefer_locknames && !unnamed ? "lockname" : "symbol,dso",
				&options->sort, error);
}

static void lay_out_design(struct study *study, enum normalize normalize)
{
	struct design *design = &study->designs[normalize];

	design->count = study->count;
	design->sets = g_new(struct design_set, study->count);
	design->fractions = normalize == NORMALIZE_SHARE && !study->waits;
	design->boot_noise = study->options.boot_noise;
	for (unsigned int s = 0; s < study->count; s++) {
		design->sets[s] = study->sets[s]->design;
		design->sets[s].divisor = study->sets[s]->divisors[normalize];
	}
}

static bool lay_out(struct study *study, GError **error)
{
	study->event = study->sets[0]->series[0]->event;
	study->waits = study->sets[0]->series[0]->waits;
	note_other_events(study);
	if (!settle_options(study, error))
		return false;

	for (unsigned int s = 0; s < study->count; s++) {
		if (!check_units(study, study->sets[s], error) ||
		    !set_lay_out(study->sets[s], &study->options, error))
			return false;
	}
	for (int i = 0; i < NORMALIZATIONS; i++)
		lay_out_design(study, i);
	study->design = &study->designs[study->options.normalize];

	unsigned int planned = study->options.planned_repeats;

	study->level =
		planned ? sequential_level(design_repeats(study->design), planned) : FAMILY_LEVEL;
	return true;
}

/* Under PREEMPT_RT, sleeping locks are among the spinlocks' rows already. */
static void add_class(struct study *study, unsigned int view, unsigned int classes)
{
	bool sleep = classes == LOCK_SLEEP;

	if (sleep && find_run(study, is_preempt_rt))
		return;

	struct study_row *total = row_create(study, sleep ? "[sleeping locks]" : "[lock wrappers]");
	g_autoptr(GPtrArray) rows = rows_match(study, view, &study->options.sort, total);

	if (rows->len)
		study->classes[study->class_count++] =
			(struct row_group){ sleep ? "sleep" : "wrapper", total,
					    g_steal_pointer(&rows) };
}

static bool has_one_unit(const struct study *study)
{
	for (unsigned int s = 1; s < study->count; s++) {
		if (!same_unit(study->sets[0]->series[0], study->sets[s]->series[0]))
			return false;
	}
	return true;
}

static void add_whole_runs(struct study *study)
{
	bool counted = !find_run(study, lacks_work);

	if (counted) {
		study->throughput = row_create(study, "[throughput]");
		study->throughput->design = &study->designs[NORMALIZE_TIME];
	}
	if (!study->waits && has_one_unit(study)) {
		bool per_operation = counted && study->options.normalize != NORMALIZE_TIME;

		study->cpu_time = row_create(study, "[all CPU time]");
		study->cpu_time->design =
			&study->designs[per_operation ? NORMALIZE_WORK : NORMALIZE_TIME];
	}
	for (unsigned int s = 0; s < study->count; s++) {
		const struct run_set *set = study->sets[s];

		for (unsigned int i = 0; study->throughput && i < set->runs->len; i++)
			study->throughput->test.sets[s].runs[i] =
				(struct observation){ set_run(set, i)->throughput,
						      THROUGHPUT_COUNT };
		for (unsigned int i = 0; study->cpu_time && i < set->runs->len; i++)
			study->cpu_time->test.sets[s].runs[i] = set->series[i]->total;
	}
	if (study->cpu_time)
		row_average(study, study->cpu_time);
}

struct study *study_create(GPtrArray *sets, const char *label, const struct views *views,
			   const struct compare_options *options, GError **error)
{
	g_autoptr(Study) study = g_new0(struct study, 1);

	study->options = *options;
	study->label = g_intern_string(label);
	study->count = sets->len;
	study->sets = (struct run_set **)g_ptr_array_steal(sets, NULL);
	study->all_rows = g_ptr_array_new_with_free_func(row_destroy);
	study->warnings = g_ptr_array_new_with_free_func(g_free);
	study->notes = g_ptr_array_new_with_free_func(g_free);
	if (!choose_event(study, error) || !lay_out(study, error))
		return NULL;

	study->lock_renames = lock_renames_find(study);
	study->total = row_create(study, TOTAL_NAME);
	study->rows = rows_match(study, 0, &study->options.sort, study->total);
	for (unsigned int view = 1; view < views->count; view++)
		add_class(study, view, views->classes[view]);
	add_whole_runs(study);
	aliases_check(study);

	study_judge(study);
	if (study->count == 2)
		causes_find(study);
	facts_compare(study);
	return g_steal_pointer(&study);
}

bool row_changed(const struct study_row *row)
{
	for (unsigned int s = 0; s + 1 < row->design->count; s++) {
		if (comparison_is_confirmed(&row->steps[s]))
			return true;
	}
	return comparison_is_confirmed(&row->test);
}

bool study_shows(const struct study *study, const struct study_row *row)
{
	for (unsigned int s = 0; s < study->count; s++) {
		if (100 * row->cells[s].share >= study->options.percent_limit)
			return true;
	}
	return row_changed(row);
}
