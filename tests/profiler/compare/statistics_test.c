/* Seeded simulations of 200 rows of unequal size and spread, at 100,000 samples a run. */
#include <criterion/criterion.h>
#include <math.h>

#include "profiler/compare/diff/diff.h"
#include "tests/support/random.h"

#define ROWS 200
#define RUNS_MAX 12
#define SAMPLES 100000

/* Row 0 is the one that may change: 2% of a base run, with 15% spread between runs. */
struct scenario {
	unsigned int runs;
	unsigned int boots[SIDES]; /* 0: all runs share one boot */
	double boot_effect;
	double ratio; /* of row 0; 0 for none */
	double widest_spread;
	bool ignore_boots;
	unsigned int trials;
};

struct rates {
	double any_change; /* among the rows that did not change */
	double found, open, covered;
	double detectable, runs_needed; /* means for row 0 */
};

struct experiment {
	struct design_set sets[SIDES];
	struct design design;
	struct measurement measurements[ROWS][SIDES];
	unsigned int boot[SIDES][RUNS_MAX];
	double divisor[SIDES][RUNS_MAX];
	struct observation runs[ROWS][SIDES][RUNS_MAX];
	struct comparison rows[ROWS];
};

static void lay_out(struct experiment *experiment, const struct scenario *scenario)
{
	const char *boot_id = !scenario->boots[BASE] || scenario->ignore_boots ? "one" : NULL;

	experiment->design = (struct design){ experiment->sets, SIDES, .boot_noise = 0.1 };
	for (int s = 0; s < SIDES; s++) {
		unsigned int boots = scenario->boots[s] ?: 1;

		experiment->design.sets[s] =
			(struct design_set){ scenario->runs, boots, experiment->boot[s],
					     experiment->divisor[s], boot_id };
		for (unsigned int i = 0; i < scenario->runs; i++) {
			experiment->boot[s][i] = i % boots;
			experiment->divisor[s][i] = SAMPLES;
		}
	}
}

static void draw_row(struct experiment *experiment, const struct scenario *scenario, GRand *random,
		     unsigned int row)
{
	double share = row ? random_log_uniform(random, 2e-5, 0.03) : 0.02;
	double spread =
		row ? random_log_uniform(random, 0.05, scenario->widest_spread ?: 0.3) : 0.15;

	for (int s = 0; s < SIDES; s++) {
		double mean = SAMPLES * share * (s == NEW && !row ? scenario->ratio ?: 1 : 1);
		double boots[RUNS_MAX];

		for (unsigned int i = 0; i < experiment->design.sets[s].boots; i++)
			boots[i] = random_log_normal(random, scenario->boot_effect);
		for (unsigned int i = 0; i < scenario->runs; i++) {
			double boot = boots[experiment->boot[s][i]];
			double count = random_poisson(
				random, mean * boot * random_log_normal(random, spread));

			experiment->runs[row][s][i] = (struct observation){ count, count };
		}
		experiment->measurements[row][s].runs = experiment->runs[row][s];
	}
	experiment->rows[row].sets = experiment->measurements[row];
}

static void tally(struct rates *rates, const struct comparison *rows, double true_difference,
		  double trials)
{
	bool any = false;

	for (unsigned int i = 1; i < ROWS; i++)
		any |= rows[i].verdict == VERDICT_REGRESSED || rows[i].verdict == VERDICT_IMPROVED;
	rates->any_change += any / trials;
	rates->found += (rows->verdict == VERDICT_REGRESSED) / trials;
	rates->open += (rows->runs_needed > 0) / trials;
	rates->covered += (rows->difference.low <= true_difference &&
			   true_difference <= rows->difference.high) /
			  trials;
	rates->detectable += rows->detectable / trials;
	rates->runs_needed += rows->runs_needed / trials;
}

static struct rates simulate_scenario(struct scenario scenario)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct rates rates = { 0 };
	unsigned int trials = scenario.trials ?: 250;

	for (unsigned int trial = 0; trial < trials; trial++) {
		g_autofree struct experiment *experiment = g_new0(struct experiment, 1);
		struct comparison *rows[ROWS];

		lay_out(experiment, &scenario);
		for (unsigned int i = 0; i < ROWS; i++) {
			draw_row(experiment, &scenario, random, i);
			rows[i] = &experiment->rows[i];
		}
		compare_rows(&experiment->design, rows, ROWS);
		tally(&rates, experiment->rows, 0.02 * ((scenario.ratio ?: 1) - 1), trials);
	}
	cr_log_info("false alarms %.3f, found %.3f, open %.3f, covered %.3f, detectable %.2f",
		    rates.any_change, rates.found, rates.open, rates.covered, rates.detectable);
	return rates;
}

#define simulate(...) simulate_scenario((struct scenario){ __VA_ARGS__ })

Test(statistics, equal_builds_seldom_differ)
{
	struct rates rates = simulate(.runs = 5);

	cr_assert_leq(rates.any_change + rates.found, 0.05);
	cr_assert_leq(simulate(.runs = 2).any_change, 0.05);
	cr_assert_leq(simulate(.runs = 5, .widest_spread = 1).any_change, 0.05);
}

Test(statistics, equal_builds_seldom_differ_with_an_effect_for_each_boot)
{
	const unsigned int boots[][SIDES] = { { 1, 1 }, { 5, 5 }, { 2, 2 }, { 1, 5 }, { 2, 1 } };

	for (size_t i = 0; i < G_N_ELEMENTS(boots); i++) {
		struct rates rates = simulate(.runs = 5, .boots = { boots[i][BASE], boots[i][NEW] },
					      .boot_effect = 0.1);

		cr_assert_leq(rates.any_change + rates.found, 0.05, "%u boots against %u",
			      boots[i][BASE], boots[i][NEW]);
	}
}

Test(statistics, the_boot_effect_would_fool_a_test_that_ignored_boots)
{
	cr_assert_gt(
		simulate(.runs = 5, .boots = { 1, 1 }, .boot_effect = 0.1, .ignore_boots = true)
			.any_change,
		0.3);
}

Test(statistics, a_doubling_is_found_and_lies_within_its_interval)
{
	struct rates rates = simulate(.runs = 5, .ratio = 2, .trials = 1000);

	cr_assert_geq(rates.found, 0.9);
	cr_assert_geq(rates.covered, 0.92);
	cr_assert_leq(rates.any_change, 0.05);
}

Test(statistics, the_detectable_change_is_found_about_four_times_in_five)
{
	double ratio = simulate(.runs = 5).detectable;

	cr_assert_float_eq(simulate(.runs = 5, .ratio = ratio).found, 0.8, 0.12);
}

Test(statistics, one_run_confirms_nothing_and_asks_for_enough_runs)
{
	struct rates rates = simulate(.runs = 1, .ratio = 2);

	cr_assert_eq(rates.found + rates.any_change, 0);
	cr_assert_geq(rates.open, 0.9);

	unsigned int runs = ceil(rates.runs_needed / rates.open);

	cr_assert_leq(runs, 7);
	cr_assert_geq(simulate(.runs = runs, .ratio = 2).found, 0.7);
}

static struct comparison compare_counts(const double base[3], const double new[3],
					double new_samples)
{
	static struct observation runs[SIDES][3];
	static struct measurement measured[SIDES];
	unsigned int boot[3] = { 0 };
	double divisors[SIDES][3];
	struct design_set sets[SIDES];
	struct design design = { sets, SIDES };
	struct comparison row = { measured };

	for (int s = 0; s < SIDES; s++) {
		sets[s] = (struct design_set){ 3, 1, boot, divisors[s], "one" };
		measured[s] = (struct measurement){ runs[s] };
	}
	for (int i = 0; i < 3; i++) {
		runs[BASE][i] = (struct observation){ base[i], base[i] };
		runs[NEW][i] = (struct observation){ new[i], new[i] };
		divisors[BASE][i] = 1000;
		divisors[NEW][i] = new_samples;
	}
	compare_rows(&design, (struct comparison *[]){ &row }, 1);
	return row;
}

#define RUNS(...) ((const double[]){ __VA_ARGS__ })

Test(statistics, runs_that_agree_exactly_still_have_counting_error)
{
	cr_assert_eq(compare_counts(RUNS(10, 10, 10), RUNS(13, 13, 13), 1000).verdict,
		     VERDICT_UNCHANGED);
	cr_assert_eq(compare_counts(RUNS(400, 400, 400), RUNS(520, 520, 520), 1000).verdict,
		     VERDICT_REGRESSED);
	cr_assert_eq(compare_counts(RUNS(0, 0, 0), RUNS(0, 0, 0), 1000).p_value, 1);
}

Test(statistics, a_row_that_appears_is_judged_by_its_size_and_steadiness)
{
	cr_assert_eq(compare_counts(RUNS(0, 0, 0), RUNS(90, 100, 120), 1000).verdict,
		     VERDICT_REGRESSED);
	cr_assert_eq(compare_counts(RUNS(90, 100, 120), RUNS(0, 0, 0), 1000).verdict,
		     VERDICT_IMPROVED);
	cr_assert_eq(compare_counts(RUNS(0, 0, 0), RUNS(1, 1, 1), 1000).verdict, VERDICT_UNCHANGED);
	cr_assert_eq(compare_counts(RUNS(0, 0, 0), RUNS(0, 300, 0), 1000).verdict,
		     VERDICT_UNCHANGED);
}

Test(statistics, a_row_too_rare_for_the_shorter_runs_has_not_changed)
{
	cr_assert_eq(compare_counts(RUNS(0, 0, 0), RUNS(20, 20, 20), 1e6).verdict,
		     VERDICT_UNCHANGED);
}

Test(statistics, one_sample_leaves_zero_within_the_intervals)
{
	struct comparison row = compare_counts(RUNS(0, 0, 0), RUNS(0, 1, 0), 1000);

	cr_assert_gt(row.sets[BASE].mean.high, 0);
	cr_assert_eq(row.sets[NEW].mean.low, 0);
	cr_assert_lt(row.difference.low, 0);
}
