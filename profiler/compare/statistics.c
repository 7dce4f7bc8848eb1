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
 * One set of a row, in logarithms. Its units are what varies independently: boots where it has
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

struct family;

struct row {
	struct comparison *result;
	struct family *family;
	size_t index;
	double count; /* mean of a run, over all sets */
	double pseudo_value;
	struct moments *sets;	/* until the row is tested */
	double change, squares; /* in logarithms, over all sets */
	double least_counting, mean_counting;
	struct variance prior; /* of similar rows */
};

/* What the rows of a test group share. */
struct family {
	const struct test_group *group;
	const struct design *design;
	unsigned int fewest_units;
	unsigned int degrees; /* that a row's own units give */
	double boot_variance; /* what is assumed of a boot */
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

bool design_has_one_boot(const struct design *design)
{
	for (unsigned int s = 0; s < design->count; s++) {
		if (design->sets[s].boot_id != design->sets[0].boot_id)
			return false;
	}
	return design->sets[0].boot_id;
}

bool design_is_single(const struct design *design)
{
	for (unsigned int s = 0; s < design->count; s++) {
		if (design->sets[s].runs < 2)
			return true;
	}
	return false;
}

bool design_assumes_boot_noise(const struct design *design)
{
	for (unsigned int s = 0; s < design->count; s++) {
		if (design->sets[s].boots < 2)
			return !design_has_one_boot(design);
	}
	return false;
}

/* What a set's mean adds to the rise of the least-squares line: of two sets, -1 and 1. */
static double set_weight(const struct design *design, unsigned int s)
{
	double n = design->count;

	return (2 * s - (n - 1)) * 6 / (n * (n + 1));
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

static unsigned int set_units(const struct design_set *set)
{
	return set->boots > 1 ? set->boots : set->runs;
}

/* Poisson's 1 / n, kept finite for an absent row. */
static double counting_variance(double count)
{
	return 1 / (count + 1);
}

static struct moments set_moments(const struct design_set *set, const struct observation *runs,
				  double pseudo_value)
{
	unsigned int count = set_units(set);
	struct unit {
		double runs, sum, counting;
	} *units = g_new0(struct unit, count);
	struct moments moments = { 0 };

	for (unsigned int i = 0; i < set->runs; i++) {
		struct unit *unit = &units[set->boots > 1 ? set->boot[i] : i];

		unit->runs++;
		unit->sum += log(runs[i].amount / set->divisor[i] + pseudo_value);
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
	double coarsest = 0, runs = 0;

	for (unsigned int s = 0; s < design->count; s++) {
		const struct design_set *set = &design->sets[s];
		double divisors = 0;

		result->sets[s].mean.value = 0;
		for (unsigned int i = 0; i < set->runs; i++) {
			const struct observation *run = &result->sets[s].runs[i];

			observation_add(&sum, *run);
			divisors += set->divisor[i];
			result->sets[s].mean.value += run->amount / set->divisor[i] / set->runs;
		}
		coarsest = fmax(coarsest, set->runs / divisors);
		runs += set->runs;
	}
	row->count = sum.count / runs;
	row->pseudo_value = PSEUDO_COUNT * coarsest * (sum.amount ? sum.amount / sum.count : 1);
	row->least_counting = INFINITY;
	for (unsigned int s = 0; s < design->count; s++) {
		row->sets[s] =
			set_moments(&design->sets[s], result->sets[s].runs, row->pseudo_value);
		row->change += set_weight(design, s) * row->sets[s].mean;
		row->squares += row->sets[s].squares;
		row->least_counting = fmin(row->least_counting, row->sets[s].counting);
		row->mean_counting += row->sets[s].counting / design->count;
	}
}

/* Runs that happen to count alike would otherwise give the logarithm of nothing. */
static double log_variance(const struct family *family, const struct row *row)
{
	return log(fmax(row->squares / family->degrees, row->least_counting));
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

	return compare_numbers(a->result->p_value / a->family->group->weight,
			       b->result->p_value / b->family->group->weight);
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
	return moderate(row, row->squares, family->degrees, row->mean_counting);
}

static struct uncertainty difference_uncertainty(const struct family *family, const struct row *row)
{
	struct uncertainty ret = { .measured = pooled_variance(family, row) };
	double scale = 0;

	for (unsigned int s = 0; s < family->design->count; s++) {
		const struct design_set *set = &family->design->sets[s];
		double weight = square(set_weight(family->design, s));

		scale += weight / set_units(set);
		ret.counting += weight * row->sets[s].counting / set_units(set);
		ret.assumed += weight * family->boot_variance / set->boots;
	}
	ret.measured.value *= scale;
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

static void estimate_set(struct family *family, const struct row *row, unsigned int s)
{
	const struct moments *set = &row->sets[s];
	struct estimate *mean = &row->result->sets[s].mean;
	unsigned int units = set_units(&family->design->sets[s]);
	struct uncertainty uncertainty = {
		.measured = moderate(row, set->squares, units - 1, set->counting),
		.counting = set->counting / units,
		.assumed = family->boot_variance / family->design->sets[s].boots,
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

/* The sets' intervals are lopsided, so each bound combines the two halves that face it. */
static struct estimate estimate_difference(const struct estimate *from, const struct estimate *to)
{
	double value = to->value - from->value;

	return (struct estimate){
		value,
		value - hypot(to->value - to->low, from->high - from->value),
		value + hypot(to->high - to->value, from->value - from->low),
	};
}

static struct estimate estimate_ratio(struct family *family, const struct row *row,
				      const struct uncertainty *of)
{
	const struct measurement *sets = row->result->sets;
	double value = family->design->count > 2 ? exp(row->change)
						 : sets[1].mean.value / sets[0].mean.value;
	double factor = exp(margin(of, &family->alone));

	return (struct estimate){ value, value / factor, value * factor };
}

static void test_row(struct family *family, const struct row *row)
{
	struct uncertainty uncertainty = difference_uncertainty(family, row);
	struct comparison *result = row->result;
	unsigned int last = family->design->count - 1;

	for (unsigned int s = 0; s <= last; s++)
		estimate_set(family, row, s);
	result->difference = estimate_difference(&result->sets[0].mean, &result->sets[last].mean);
	result->ratio = estimate_ratio(family, row, &uncertainty);
	result->p_value = p_value(&uncertainty, row->change);
	result->detectable = fmin(exp(detectable_change(family, &uncertainty)), DETECTABLE_MAX);
}

/* Boot noise that had to be assumed averages out once each run has a boot of its own. */
static unsigned int runs_needed(struct family *family, const struct row *row)
{
	const struct design *design = family->design;
	double variance = pooled_variance(family, row).value + family->boot_variance;
	unsigned int runs = family->boot_variance ? 2 : family->fewest_units + 1;
	double weights = 0;

	for (unsigned int s = 0; s < design->count; s++)
		weights += square(set_weight(design, s));
	for (; runs < RUNS_NEEDED_MAX; runs++) {
		struct uncertainty then = {
			.measured = { weights * variance / runs,
				      design->count * (runs - 1) + row->prior.degrees },
			.counting = weights * row->mean_counting / runs,
		};

		if (detectable_change(family, &then) <= fabs(row->change))
			break;
	}
	return MIN(runs, RUNS_NEEDED_MAX);
}

/* Holm, weighted: in order of p-value, each row must be under its part of what level is left. */
static void give_verdicts(struct row *rows, size_t count, double level, double weights)
{
	bool passing = true;

	qsort(rows, count, sizeof(*rows), by_p_value);
	for (size_t i = 0; i < count; i++) {
		struct family *family = rows[i].family;
		struct comparison *result = rows[i].result;
		bool single = design_is_single(family->design);
		bool seen = result->p_value < ROW_LEVEL;

		passing = passing && result->p_value <= level * family->group->weight / weights;
		if (passing && !single) {
			bool worse = (rows[i].change > 0) != family->group->more_is_better;

			result->verdict = worse ? VERDICT_REGRESSED : VERDICT_IMPROVED;
			result->runs_needed = 0;
			weights -= family->group->weight;
			continue;
		}
		result->verdict = seen && single ? VERDICT_UNCONFIRMED : VERDICT_UNCHANGED;
		result->runs_needed = seen ? runs_needed(family, &rows[i]) : 0;
	}
}

static void family_init(struct family *family, const struct test_group *group, double least_level)
{
	const struct design *design = &group->design;

	*family = (struct family){
		.group = group,
		.design = design,
		.fewest_units = UINT_MAX,
		.boot_variance = design_assumes_boot_noise(design) ? square(design->boot_noise) : 0,
		.alone.level = ROW_LEVEL,
		.strictest.level = least_level,
		.power.level = 2 * MISS_RATE,
	};
	for (unsigned int s = 0; s < design->count; s++) {
		family->fewest_units = MIN(family->fewest_units, set_units(&design->sets[s]));
		family->degrees += set_units(&design->sets[s]) - 1;
	}
}

static void test_family(struct family *family, struct row *rows)
{
	size_t count = family->group->count, sets = family->design->count;
	g_autofree struct moments *moments = g_new0(struct moments, count * sets);

	for (size_t i = 0; i < count; i++) {
		rows[i] = (struct row){ family->group->comparisons[i], family, i,
					.sets = moments + i * sets };
		measure_row(family->design, &rows[i]);
	}
	if (family->degrees)
		find_priors(family, rows, count);
	for (size_t i = 0; i < count; i++) {
		test_row(family, &rows[i]);
		rows[i].sets = NULL;
	}
}

void compare_groups(const struct test_group *groups, size_t count, double level)
{
	size_t row_count = 0, done = 0;
	double weights = 0;

	for (size_t i = 0; i < count; i++) {
		row_count += groups[i].count;
		weights += groups[i].count * groups[i].weight;
	}

	g_autofree struct family *families = g_new(struct family, count);
	g_autofree struct row *rows = g_new(struct row, row_count + 1);

	for (size_t i = 0; i < count; done += groups[i++].count) {
		family_init(&families[i], &groups[i], level * groups[i].weight / weights);
		test_family(&families[i], rows + done);
	}
	give_verdicts(rows, row_count, level, weights);
}

void compare_rows(const struct design *design, struct comparison *const *comparisons, size_t count)
{
	compare_groups(&(struct test_group){ *design, comparisons, count, 1 }, 1, FAMILY_LEVEL);
}

unsigned int design_repeats(const struct design *design)
{
	bool one_boot = design_has_one_boot(design);
	unsigned int fewest = UINT_MAX;

	for (unsigned int s = 0; s < design->count; s++)
		fewest = MIN(fewest, one_boot ? design->sets[s].runs : design->sets[s].boots);
	return fewest;
}

/*
 * Alpha spending (Lan and DeMets, 1983) by the cube of the part that is done, so that the last
 * look keeps most. Each look gets only its own increment, which is safe however they correlate.
 */
double sequential_level(unsigned int repeats, unsigned int planned)
{
	double done = MIN(repeats, planned);

	return FAMILY_LEVEL * (pow(done, 3) - pow(done - 1, 3)) / pow(planned, 3);
}
