#include "profiler/latency/distribution.h"

#include <criterion/criterion.h>
#include <math.h>

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void check_random(GRand *random, unsigned int count)
{
	g_auto(Distribution) spread = { 0 };
	g_autofree uint64_t *values = g_new(uint64_t, count);
	double error = count > DISTRIBUTION_EXACT ? DISTRIBUTION_ERROR : 0;
	double bits = g_rand_double_range(random, 2, 44);
	uint64_t total = 0, binned = 0;

	for (unsigned int i = 0; i < count; i++) {
		values[i] = exp2(g_rand_double_range(random, 0, bits)) - 1;
		total += values[i];
		distribution_add(&spread, values[i]);
	}
	qsort(values, count, sizeof(*values), compare);

	struct latency_stats stats = distribution_stats(&spread);
	g_autoptr(GArray) bins = distribution_histogram(&spread);
	size_t middle = (count + 1) / 2 - 1, high = count - count / 100 - 1;
	double p50 = values[middle], p99 = values[high];

	cr_assert(stats.count == count && stats.total_ns == total);
	cr_assert(stats.min_ns == values[0] && stats.max_ns == values[count - 1]);
	cr_assert_leq(fabs(stats.p50_ns - p50), p50 * error);
	cr_assert_leq(fabs(stats.p99_ns - p99), p99 * error);
	for (unsigned int i = 0; i < bins->len; i++) {
		const struct latency_bin *bin = &g_array_index(bins, struct latency_bin, i);

		for (uint64_t left = bin->count; left; left--, binned++)
			cr_assert(values[binned] >= bin->from_ns && values[binned] < bin->to_ns);
	}
	cr_assert_eq(binned, count);
}

Test(distribution, percentiles_are_exact_for_few_and_within_the_stated_error_for_many)
{
	const unsigned int counts[] = {
		1, 2, 99, 100, 101, DISTRIBUTION_EXACT, DISTRIBUTION_EXACT + 1, 5000
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < 5 * G_N_ELEMENTS(counts); i++)
		check_random(random, counts[i % G_N_ELEMENTS(counts)]);
}

Test(distribution, the_extremes_of_64_bits_have_bins)
{
	g_auto(Distribution) spread = { 0 };

	distribution_add_sum(&spread, &(struct latency_stats){ .count = 3 });
	distribution_add(&spread, UINT64_MAX);

	g_autoptr(GArray) bins = distribution_histogram(&spread);

	cr_assert_eq(bins->len, 65);
	cr_assert_eq(g_array_index(bins, struct latency_bin, 0).count, 3);
	cr_assert_eq(g_array_index(bins, struct latency_bin, 64).count, 1);
	cr_assert_eq(distribution_stats(&spread).p99_ns, UINT64_MAX);
}
