/* Seeded simulations of whole studies: 50 rows, and five boots a set that differ by 10%. */
#include <criterion/criterion.h>
#include <math.h>

#include "profiler/compare/diff/diff.h"
#include "profiler/compare/trend/trend.h"
#include "tests/support/random.h"

#define ROWS 50
#define BOOTS 5
#define SPREAD 0.1
#define SAMPLES 100000
#define SETS_MAX 10

/* Row 0 has 2% of a run, times its set's factor. The others have from 0.05% to 2%. */
struct series_of_builds {
	unsigned int sets;
	double counts[SETS_MAX][BOOTS][ROWS];
	double throughput[SETS_MAX][BOOTS];
};

static const struct row_name *row_name(unsigned int row)
{
	static const struct row_name *names[ROWS];

	if (!names[row]) {
		g_autofree char *symbol = g_strdup_printf("f%u", row);

		names[row] = row_name_intern(
			&(struct row_name){ g_intern_string(symbol), g_intern_string("k") });
	}
	return names[row];
}

static void draw(struct series_of_builds *builds, GRand *random, unsigned int sets,
		 const double *factors)
{
	builds->sets = sets;
	for (unsigned int row = 0; row < ROWS; row++) {
		double share = row ? random_log_uniform(random, 5e-4, 0.02) : 0.02;

		for (unsigned int s = 0; s < sets; s++) {
			double mean = SAMPLES * share * (row || !factors ? 1 : factors[s]);

			for (unsigned int boot = 0; boot < BOOTS; boot++)
				builds->counts[s][boot][row] = random_poisson(
					random, mean * random_log_normal(random, SPREAD));
		}
	}
	for (unsigned int i = 0; i < sets * BOOTS; i++)
		builds->throughput[i / BOOTS][i % BOOTS] = 1e6 * random_log_normal(random, SPREAD);
}

static struct run *make_run(const struct series_of_builds *builds, unsigned int s,
			    unsigned int boot)
{
	g_autofree char *id = g_strdup_printf("%u/%u", s, boot);
	struct run *run = run_create(id);
	struct series *series = run_add_series(run, g_intern_static_string("cycles"));

	run->unit = run->boot_id = run->path;
	run->work = run->throughput = builds->throughput[s][boot];
	series->total = (struct observation){ SAMPLES, SAMPLES };
	for (unsigned int row = 0; row < ROWS; row++) {
		double count = builds->counts[s][boot][row];
		struct entry entry = { row_name(row), .views = 1, .lock_class = LOCK_SPIN,
				       .seen = { count, count } };

		g_array_append_val(series->entries, entry);
	}
	return run;
}

static struct study *make_study(const struct series_of_builds *builds, unsigned int boots,
				unsigned int planned)
{
	g_autoptr(GPtrArray) sets = g_ptr_array_new();
	struct compare_options options = { .lock_parent = true, .planned_repeats = planned };

	for (unsigned int s = 0; s < builds->sets; s++) {
		struct run_set *set = set_create("set", NULL);

		for (unsigned int boot = 0; boot < boots; boot++)
			g_ptr_array_add(set->runs, make_run(builds, s, boot));
		g_ptr_array_add(sets, set);
	}
	return study_create(sets, NULL, &(struct views){ 1 }, &options, NULL);
}

static const struct study_row *first_row(const struct study *study)
{
	for (unsigned int i = 0;; i++) {
		const struct study_row *row = study->rows->pdata[i];

		if (row->name == row_name(0))
			return row;
	}
}

static bool any_change(const struct study *study)
{
	bool any = false;

	for (unsigned int i = 0; i < study->all_rows->len; i++)
		any |= row_changed(study->all_rows->pdata[i]);
	return any;
}

/* The share of @trials series of ten sets that pass @test. */
static double rate(const char *title, unsigned int trials, const double *factors,
		   bool (*test)(const struct study *))
{
	g_autofree struct series_of_builds *builds = g_new(struct series_of_builds, 1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	double passed = 0;

	for (unsigned int i = 0; i < trials; i++) {
		draw(builds, random, SETS_MAX, factors);

		g_autoptr(Study) study = make_study(builds, BOOTS, 0);

		passed += test(study);
	}
	cr_log_info("%s: %.1f%% of %u series", title, 100 * passed / trials, trials);
	return passed / trials;
}

Test(study, ten_equal_builds_seldom_raise_any_alarm)
{
	cr_assert_leq(rate("any alarm", TRIALS(400), NULL, any_change), FAMILY_LEVEL);
}

static bool steps_at_the_sixth_alone(const struct study *study)
{
	const struct study_row *row = first_row(study);

	for (unsigned int s = 0; s + 1 < SETS_MAX; s++) {
		if (row->steps[s].verdict != (s == 5 ? VERDICT_REGRESSED : VERDICT_UNCHANGED))
			return false;
	}
	return !row_drifts(row);
}

Test(study, a_doubling_is_put_at_its_step_and_is_no_drift)
{
	const double factors[] = { 1, 1, 1, 1, 1, 1, 2, 2, 2, 2 };

	cr_assert_geq(rate("right step", TRIALS(100), factors, steps_at_the_sixth_alone), 0.9);
}

static bool drifts(const struct study *study)
{
	return row_drifts(first_row(study));
}

Test(study, five_percent_a_build_is_found_as_drift_and_a_spike_is_not)
{
	const double spike[] = { 1, 1, 1, 1, 1, 1, 1, 1, 5, 1 };
	double slope[SETS_MAX];

	for (unsigned int s = 0; s < SETS_MAX; s++)
		slope[s] = pow(1.05, s);
	cr_assert_geq(rate("drift", TRIALS(50), slope, drifts), 0.9);
	cr_assert_leq(rate("spike as drift", TRIALS(50), spike, drifts), 0.04);
}

struct looks {
	double alarms, single_look_alarms; /* of any kind */
	double failed, boots;
};

static struct looks look_after_each_boot(unsigned int trials, double factor)
{
	g_autofree struct series_of_builds *builds = g_new(struct series_of_builds, 1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct looks looks = { 0 };

	for (unsigned int i = 0; i < trials; i++) {
		enum gate_result result = GATE_NOT_CLEAR_YET;
		unsigned int boots = 1;
		bool alarm = false;

		draw(builds, random, SIDES, (double[]){ 1, factor });
		while (result == GATE_NOT_CLEAR_YET) {
			cr_assert_lt(boots, BOOTS);

			g_autoptr(Study) diff = make_study(builds, ++boots, BOOTS);

			result = gate_judge(&(struct gate){ .on_regression = true }, diff, NULL);
			alarm |= any_change(diff);
		}

		g_autoptr(Study) whole = make_study(builds, BOOTS, 0);

		looks.alarms += (double)alarm / trials;
		looks.single_look_alarms += (double)any_change(whole) / trials;
		looks.failed += (double)(result == GATE_FAILED) / trials;
		looks.boots += (double)boots / trials;
	}
	cr_log_info("factor %g: alarms %.3f (one look: %.3f), gate failed %.3f, boots %.2f", factor,
		    looks.alarms, looks.single_look_alarms, looks.failed, looks.boots);
	return looks;
}

Test(study, stopping_early_raises_no_more_alarms)
{
	struct looks looks = look_after_each_boot(TRIALS(400), 1);

	cr_assert_leq(looks.alarms, FAMILY_LEVEL);
	cr_assert_leq(looks.failed, FAMILY_LEVEL / 2);
}

Test(study, stopping_early_saves_a_third_of_the_boots_when_a_caller_doubles)
{
	struct looks looks = look_after_each_boot(TRIALS(100), 2);

	cr_assert_geq(looks.failed, 0.95);
	cr_assert_leq(looks.boots, BOOTS * 2.0 / 3);
}

Test(study, the_looks_of_a_sequential_test_share_one_level)
{
	for (unsigned int planned = 2; planned < 30; planned++) {
		double sum = 0;

		for (unsigned int boots = 1; boots <= planned; boots++)
			sum += sequential_level(boots, planned);
		cr_assert_float_eq(sum, FAMILY_LEVEL, 1e-12);
	}
}
