#include "profiler/compare/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "profiler/compare/student.h"

/* Rows are similar if their counts are within this factor. */
#define SIMILAR_FACTOR 4
/* The most that similar rows may weigh beside a row's own runs, in degrees of freedom. */
#define PRIOR_DEGREES_MAX 12
/* What an absent row is taken to have, in samples. Every run gets it, so that order is kept. */
#define PSEUDO_COUNT 0.5
/* The chance to miss a change of the size that is called detectable. */
#define MISS_RATE 0.2

/*
 * One side of a row, in logarithms. Its units are what varies independently: boots where it has
 * several, and otherwise runs.
 */
struct moments {
	double mean;
	double squares;	 /* of the units' deviations from @mean */
	double counting; /* a unit's variance from counting error alone */
};

struct variance {
	double value;
	unsigned int degrees;
};

struct row {
	struct comparison *result;
	size_t index;
	double count; /* mean of a run, over both sides */
	double pseudo_value;
	struct moments sides[SIDES];
	struct variance prior; /* of similar rows */
};

struct family {
	const struct design *design;
	unsigned int units[SIDES];
	unsigned int degrees;	     /* that a row's own units give */
	double boot_variance[SIDES]; /* what is assumed of each side's mean */
	struct student_level alone, strictest, power;
};

/* How uncertain a mean, or a difference of means, is. */
struct uncertainty {
	struct variance measured;
	double counting;
	double assumed;
};

static double square(double x)
{
	return x * x;
}

bool design_is_single(const struct design *design)
{
	return design->sides[BASE].runs < 2 || design->sides[NEW].runs < 2;
}

bool design_assumes_boot_noise(const struct design *design)
{
	return !design->same_boot &&
	       (design->sides[BASE].boots < 2 || design->sides[NEW].boots < 2);
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_REGRESSED] = "regressed",
		[VERDICT_UNCONFIRMED] = "unconfirmed",
		[VERDICT_IMPROVED] = "improved",
		[VERDICT_UNCHANGED] = "unchanged",
	};

	return names[verdict];
}

static unsigned int side_units(const struct design_side *side)
{
	return side->boots > 1 ? side->boots : side->runs;
}

/* Poisson's 1 / n, kept finite for an absent row. */
static double counting_variance(double count)
{
	return 1 / (count + 1);
}

static struct moments side_moments(const struct design_side *side, const struct observation *runs,
				   double pseudo_value)
{
	unsigned int count = side_units(side);
	struct unit {
		double runs, sum, counting;
	} *units = g_new0(struct unit, count);
	struct moments moments = { 0 };

	for (unsigned int i = 0; i < side->runs; i++) {
		struct unit *unit = &units[side->boots > 1 ? side->boot[i] : i];

		unit->runs++;
		unit->sum += log(runs[i].amount / side->divisor[i] + pseudo_value);
		unit->counting += counting_variance(runs[i].count);
	}
	for (unsigned int i = 0; i < count; i++) {
		moments.mean += units[i].sum / units[i].runs / count;
		moments.counting += units[i].counting / square(units[i].runs) / count;
	}
	for (unsigned int i = 0; i < count; i++)
		moments.squares += square(units[i].sum / units[i].runs - moments.mean);
	g_free(units);
	return moments;
}

static void measure_row(const struct design *design, struct row *row)
{
	struct comparison *result = row->result;
	struct observation sum = { 0 };
	double coarsest = 0;

	for (int s = 0; s < SIDES; s++) {
		const struct design_side *side = &design->sides[s];
		double divisors = 0;

		for (unsigned int i = 0; i < side->runs; i++) {
			const struct observation *run = &result->runs[s][i];

			observation_add(&sum, *run);
			divisors += side->divisor[i];
			result->mean[s].value += run->amount / side->divisor[i] / side->runs;
		}
		coarsest = fmax(coarsest, side->runs / divisors);
	}
	row->count = sum.count / (design->sides[BASE].runs + design->sides[NEW].runs);
	row->pseudo_value = PSEUDO_COUNT * coarsest * (sum.amount ? sum.amount / sum.count : 1);
	for (int s = 0; s < SIDES; s++)
		row->sides[s] = side_moments(&design->sides[s], result->runs[s], row->pseudo_value);
}

static double both_squares(const struct row *row)
{
	return row->sides[BASE].squares + row->sides[NEW].squares;
}

/* Runs that happen to count alike would otherwise give the logarithm of nothing. */
static double log_variance(const struct family *family, const struct row *row)
{
	double least = fmin(row->sides[BASE].counting, row->sides[NEW].counting);

	return log(fmax(both_squares(row) / family->degrees, least));
}

/*
 * Fits a prior to the log variances of @count rows by their moments (Smyth, 2004). The more they
 * scatter beyond what sampling explains, the less the prior weighs; so too when they are few.
 */
static struct variance fit_prior(const struct family *family, size_t count, double sum,
				 double squares)
{
	unsigned int degrees = MIN(count / 2, PRIOR_DEGREES_MAX);

	if (!degrees)
		return (struct variance){ 0 };

	double mean = sum / count;
	double excess =
		(squares - sum * mean) / (count - 1) - log_variance_scatter(family->degrees);

	while (degrees > 1 && log_variance_scatter(degrees - 1) <= excess)
		degrees--;
	return (struct variance){
		exp(mean - log_variance_bias(family->degrees) + log_variance_bias(degrees)), degrees
	};
}

static int by_count(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_numbers(a->count, b->count) ?: compare_numbers(a->index, b->index);
}

static int by_p_value(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_numbers(a->result->p_value, b->result->p_value);
}

/* A window slides over the rows in order of size. */
static void find_priors(const struct family *family, struct row *rows, size_t count)
{
	size_t first = 0, end = 0;
	double sum = 0, squares = 0;

	qsort(rows, count, sizeof(*rows), by_count);
	for (size_t i = 0; i < count; i++) {
		for (; end < count && rows[end].count <= rows[i].count * SIMILAR_FACTOR; end++) {
			sum += log_variance(family, &rows[end]);
			squares += square(log_variance(family, &rows[end]));
		}
		for (; rows[first].count * SIMILAR_FACTOR < rows[i].count; first++) {
			sum -= log_variance(family, &rows[first]);
			squares -= square(log_variance(family, &rows[first]));
		}
		rows[i].prior = fit_prior(family, end - first, sum, squares);
	}
}

/* A unit's variance, from @squares with @degrees of freedom and from similar rows. */
static struct variance moderate(const struct row *row, double squares, unsigned int degrees,
				double counting)
{
	degrees += row->prior.degrees;
	if (!degrees)
		return (struct variance){ square(ASSUMED_SPREAD) + counting, DEGREES_MAX };
	return (struct variance){ (squares + row->prior.value * row->prior.degrees) / degrees,
				  degrees };
}

static struct variance pooled_variance(const struct family *family, const struct row *row)
{
	return moderate(row, both_squares(row), family->degrees,
			(row->sides[BASE].counting + row->sides[NEW].counting) / 2);
}

static struct uncertainty difference_uncertainty(const struct family *family, const struct row *row)
{
	struct uncertainty ret = { .measured = pooled_variance(family, row) };

	ret.measured.value *= 1.0 / family->units[BASE] + 1.0 / family->units[NEW];
	for (int s = 0; s < SIDES; s++) {
		ret.counting += row->sides[s].counting / family->units[s];
		ret.assumed += family->boot_variance[s];
	}
	return ret;
}

/* Satterthwaite's rule, where the assumed part is known exactly. */
static unsigned int total_degrees(const struct uncertainty *of)
{
	double factor = of->assumed ? square(1 + of->assumed / of->measured.value) : 1;

	return fmin(of->measured.degrees * factor, DEGREES_MAX);
}

/*
 * A change must stand out both from the measured spread and from counting error. The latter is
 * known rather than estimated, so this floor does not pay for having few runs.
 */
static double p_value(const struct uncertainty *of, double change)
{
	double measured = sqrt(of->measured.value + of->assumed);

	return fmax(student_tails(change ? change / measured : 0, total_degrees(of)),
		    student_tails(change / sqrt(of->counting + of->assumed), DEGREES_MAX));
}

/* The change whose p_value() is @level. */
static double margin(const struct uncertainty *of, struct student_level *level)
{
	return fmax(student_critical(level, total_degrees(of)) *
			    sqrt(of->measured.value + of->assumed),
		    student_critical(level, DEGREES_MAX) * sqrt(of->counting + of->assumed));
}

static double detectable_change(struct family *family, const struct uncertainty *of)
{
	return margin(of, &family->strictest) + margin(of, &family->power);
}

static double log_change(const struct row *row)
{
	return row->sides[NEW].mean - row->sides[BASE].mean;
}

static void estimate_side(struct family *family, const struct row *row, enum side s)
{
	const struct moments *side = &row->sides[s];
	struct estimate *mean = &row->result->mean[s];
	unsigned int units = family->units[s];
	struct uncertainty uncertainty = {
		.measured = moderate(row, side->squares, units - 1, side->counting),
		.counting = side->counting / units,
		.assumed = family->boot_variance[s],
	};

	uncertainty.measured.value /= units;

	double m = margin(&uncertainty, &family->alone);
	double padded = mean->value + row->pseudo_value;

	mean->low = fmax(mean->value + padded * expm1(-m), 0);
	/* All of exp(m) would put a row that comes and goes far above what any run saw. */
	mean->high = mean->value + padded * (m + m * m / 2);
	if (family->design->fractions)
		mean->high = fmin(mean->high, 1);
}

/* The sides' intervals are lopsided, so each bound combines the two halves that face it. */
static struct estimate estimate_difference(const struct estimate *base, const struct estimate *new)
{
	double value = new->value - base->value;

	return (struct estimate){
		value,
		value - hypot(new->value - new->low, base->high - base->value),
		value + hypot(new->high - new->value, base->value - base->low),
	};
}

static void test_row(struct family *family, const struct row *row)
{
	struct uncertainty uncertainty = difference_uncertainty(family, row);
	struct comparison *result = row->result;

	estimate_side(family, row, BASE);
	estimate_side(family, row, NEW);
	result->difference = estimate_difference(&result->mean[BASE], &result->mean[NEW]);
	result->p_value = p_value(&uncertainty, log_change(row));
	result->detectable = fmin(exp(detectable_change(family, &uncertainty)), DETECTABLE_MAX);
}

/* Boot noise that had to be assumed averages out once each run has a boot of its own. */
static unsigned int runs_needed(struct family *family, const struct row *row)
{
	const struct design *design = family->design;
	double boot = design_assumes_boot_noise(design) ? square(design->boot_noise) : 0;
	double variance = pooled_variance(family, row).value + boot;
	double counting = row->sides[BASE].counting + row->sides[NEW].counting;
	unsigned int runs = boot ? 2 : MIN(family->units[BASE], family->units[NEW]) + 1;

	for (; runs < RUNS_NEEDED_MAX; runs++) {
		struct uncertainty then = {
			.measured = { 2 * variance / runs, 2 * (runs - 1) + row->prior.degrees },
			.counting = counting / runs,
		};

		if (detectable_change(family, &then) <= fabs(log_change(row)))
			break;
	}
	return MIN(runs, RUNS_NEEDED_MAX);
}

/* Holm: the k-th smallest of n p-values must be under level / (n - k), as must all before it. */
static void give_verdicts(struct family *family, struct row *rows, size_t count)
{
	bool single = design_is_single(family->design), confirmed = !single;

	qsort(rows, count, sizeof(*rows), by_p_value);
	for (size_t i = 0; i < count; i++) {
		struct comparison *result = rows[i].result;
		bool seen = result->p_value < ROW_LEVEL;

		confirmed = confirmed && result->p_value <= FAMILY_LEVEL / (count - i);
		if (confirmed) {
			result->verdict =
				log_change(&rows[i]) > 0 ? VERDICT_REGRESSED : VERDICT_IMPROVED;
			continue;
		}
		result->verdict = seen && single ? VERDICT_UNCONFIRMED : VERDICT_UNCHANGED;
		result->runs_needed = seen ? runs_needed(family, &rows[i]) : 0;
	}
}

void compare_rows(const struct design *design, struct comparison *const *comparisons, size_t count)
{
	g_autofree struct row *rows = g_new0(struct row, count);
	struct family family = {
		.design = design,
		.alone.level = ROW_LEVEL,
		.strictest.level = FAMILY_LEVEL / count,
		.power.level = 2 * MISS_RATE,
	};

	for (int s = 0; s < SIDES; s++) {
		family.units[s] = side_units(&design->sides[s]);
		family.degrees += family.units[s] - 1;
		if (design_assumes_boot_noise(design))
			family.boot_variance[s] =
				square(design->boot_noise) / design->sides[s].boots;
	}
	for (size_t i = 0; i < count; i++) {
		rows[i] = (struct row){ comparisons[i], i };
		measure_row(design, &rows[i]);
	}
	if (family.degrees)
		find_priors(&family, rows, count);
	for (size_t i = 0; i < count; i++)
		test_row(&family, &rows[i]);
	give_verdicts(&family, rows, count);
}
