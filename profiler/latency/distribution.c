#include "profiler/latency/distribution.h"

#define BUCKET_BITS 7
#define BUCKETS (1u << BUCKET_BITS)
/* The first octave holds the durations below BUCKETS, one in each bucket. */
#define OCTAVES (64 - BUCKET_BITS + 1)

static unsigned int bit_length(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

void distribution_clear(struct distribution *spread)
{
	g_clear_pointer(&spread->exact, g_array_unref);
	for (unsigned int i = 0; spread->octaves && i < OCTAVES; i++)
		g_free(spread->octaves[i]);
	g_clear_pointer(&spread->octaves, g_free);
}

static void add_to_bucket(struct distribution *spread, uint64_t ns, uint64_t count)
{
	unsigned int octave = ns < BUCKETS ? 0 : bit_length(ns) - BUCKET_BITS;

	if (!spread->octaves[octave])
		spread->octaves[octave] = g_new0(uint64_t, BUCKETS);
	spread->octaves[octave][(octave ? ns >> (octave - 1) : ns) % BUCKETS] += count;
}

static uint64_t bucket_middle(unsigned int octave, uint64_t bucket)
{
	if (!octave)
		return bucket;
	return ((BUCKETS + bucket) << (octave - 1)) + (1ull << (octave - 1)) / 2;
}

static void switch_to_buckets(struct distribution *spread)
{
	g_autoptr(GArray) exact = g_steal_pointer(&spread->exact);

	spread->octaves = g_new0(uint64_t *, OCTAVES);
	for (unsigned int i = 0; exact && i < exact->len; i++)
		add_to_bucket(spread, g_array_index(exact, uint64_t, i), 1);
}

static void add_sums(struct distribution *spread, const struct latency_stats *sum)
{
	spread->min_ns = spread->count ? MIN(spread->min_ns, sum->min_ns) : sum->min_ns;
	spread->max_ns = MAX(spread->max_ns, sum->max_ns);
	spread->count += sum->count;
	spread->total_ns += sum->total_ns;
}

void distribution_add(struct distribution *spread, uint64_t ns)
{
	add_sums(spread, &(struct latency_stats){ 1, ns, .min_ns = ns, .max_ns = ns });
	if (!spread->octaves && spread->count > DISTRIBUTION_EXACT)
		switch_to_buckets(spread);
	if (spread->octaves) {
		add_to_bucket(spread, ns, 1);
		return;
	}
	if (!spread->exact)
		spread->exact = g_array_new(false, false, sizeof(ns));
	g_array_append_val(spread->exact, ns);
}

void distribution_add_sum(struct distribution *spread, const struct latency_stats *sum)
{
	if (!sum->count)
		return;
	if (!spread->octaves)
		switch_to_buckets(spread);
	add_sums(spread, sum);
	add_to_bucket(spread, sum->total_ns / sum->count, sum->count);
}

void distribution_merge(struct distribution *spread, const struct distribution *more)
{
	for (unsigned int i = 0; more->exact && i < more->exact->len; i++)
		distribution_add(spread, g_array_index(more->exact, uint64_t, i));
	if (!more->octaves)
		return;
	if (!spread->octaves)
		switch_to_buckets(spread);
	add_sums(spread, &(struct latency_stats){ more->count, more->total_ns, more->min_ns,
						  .max_ns = more->max_ns });
	for (unsigned int i = 0; i < OCTAVES; i++) {
		for (unsigned int j = 0; more->octaves[i] && j < BUCKETS; j++)
			add_to_bucket(spread, bucket_middle(i, j), more->octaves[i][j]);
	}
}

static int compare_durations(const void *a, const void *b)
{
	const uint64_t *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static uint64_t percentile(const struct distribution *spread, unsigned int percent)
{
	uint64_t rank = ((unsigned __int128)spread->count * percent + 99) / 100, seen = 0;

	if (spread->exact)
		return g_array_index(spread->exact, uint64_t, rank - 1);
	for (unsigned int i = 0; rank < spread->count && i < OCTAVES; i++) {
		for (unsigned int j = 0; spread->octaves[i] && j < BUCKETS; j++) {
			seen += spread->octaves[i][j];
			if (seen >= rank)
				return CLAMP(bucket_middle(i, j), spread->min_ns, spread->max_ns);
		}
	}
	return spread->max_ns;
}

struct latency_stats distribution_stats(struct distribution *spread)
{
	if (!spread->count)
		return (struct latency_stats){ 0 };
	if (spread->exact)
		g_array_sort(spread->exact, compare_durations);
	return (struct latency_stats){
		.count = spread->count,
		.total_ns = spread->total_ns,
		.min_ns = spread->min_ns,
		.p50_ns = percentile(spread, 50),
		.p99_ns = percentile(spread, 99),
		.max_ns = spread->max_ns,
	};
}

GArray *distribution_histogram(const struct distribution *spread)
{
	GArray *bins = g_array_new(false, false, sizeof(struct latency_bin));
	uint64_t counts[65] = { 0 };

	for (unsigned int i = 0; spread->exact && i < spread->exact->len; i++)
		counts[bit_length(g_array_index(spread->exact, uint64_t, i))]++;
	for (unsigned int i = 0; spread->octaves && i < OCTAVES; i++) {
		for (unsigned int j = 0; spread->octaves[i] && j < BUCKETS; j++)
			counts[bit_length(bucket_middle(i, j))] += spread->octaves[i][j];
	}
	for (unsigned int bits = 0; spread->count && bits < G_N_ELEMENTS(counts); bits++) {
		struct latency_bin bin = {
			.from_ns = bits ? 1ull << (bits - 1) : 0,
			.to_ns = bits < 64 ? 1ull << bits : UINT64_MAX,
			.count = counts[bits],
		};

		if (bits >= bit_length(spread->min_ns) && bits <= bit_length(spread->max_ns))
			g_array_append_val(bins, bin);
	}
	return bins;
}
