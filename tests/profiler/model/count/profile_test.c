#include <inttypes.h>

#include "profiler/model/count/profile.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define SAMPLES 3000

static void save_random(GRand *rand)
{
	static const char *const names[] = { "_raw_spin_lock", "alloc_fd", "close_fd", "do_dup" };
	g_autoptr(FakeRecording) fake = fake_create();
	const struct event *events[] = { fake_event(fake, "cycles"),
					 fake_event(fake, "cpu-clock") };

	for (int i = 0; i < SAMPLES; i++) {
		g_autoptr(GString) stack = g_string_new(NULL);

		for (int depth = g_rand_int_range(rand, 1, 5); depth--;)
			g_string_append_printf(stack, " %s", names[g_rand_int_range(rand, 0, 4)]);
		fake_sample(fake, .event = events[g_rand_boolean(rand)], .stack = stack->str + 1,
			    .cpu = g_rand_int_range(rand, 0, 3),
			    .period = g_rand_int_range(rand, 1, 100));
	}
	fake_save(fake, "perf.data");
}

/* Each entry as a line of text, in a set. */
static GHashTable *entries_of(const struct profile *profile)
{
	GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct profile_entry entry;

	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		GString *line = g_string_new(entry.event_name);

		g_string_append_printf(line, " %u %" PRIu64 " %" PRIu64, entry.context.cpu,
				       entry.samples, entry.period);
		for (unsigned int i = 0; i < entry.trace.depth; i++)
			g_string_append_printf(line, " %s", entry.trace.frames[i]->symbol);
		cr_assert(g_hash_table_add(lines, g_string_free(line, false)));
	}
	return lines;
}

static void expect_equal(const struct profile *first, const struct profile *second)
{
	g_autoptr(GHashTable) some = entries_of(first), others = entries_of(second);
	GHashTableIter iter;
	void *line;

	cr_assert_gt(g_hash_table_size(some), 100);
	cr_assert_eq(g_hash_table_size(some), g_hash_table_size(others));
	for (g_hash_table_iter_init(&iter, some); g_hash_table_iter_next(&iter, &line, NULL);)
		cr_assert(g_hash_table_contains(others, line), "%s is missing", (char *)line);
}

Test(profile, any_two_parts_merge_into_the_whole)
{
	for (guint32 seed = 1; seed <= 4; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		struct profile_options options = { seed % 2 ? KEY_CPU : 0, CHAIN_FULL };

		save_random(rand);

		g_autoptr(Recording) recording =
			recording_open("perf.data", &(struct recording_options){ 0 }, NULL);
		g_autoptr(Profile) whole = profile_create(recording, &options);
		g_autoptr(Profile) some = profile_create(recording, &options);
		g_autoptr(Profile) rest = profile_create(recording, &options);

		for (const struct sample *sample; (sample = recording_next(recording));) {
			profile_add(whole, sample);
			profile_add(g_rand_int_range(rand, 0, (int)seed) ? some : rest, sample);
		}
		profile_merge(some, rest);
		expect_equal(whole, some);
	}
}

Test(profile, a_counted_chain_weighs_as_much_as_its_samples)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct profile_options options = { .chains = CHAIN_FULL };
	static struct chain chain;

	save_random(rand);

	g_autoptr(Recording) recording =
		recording_open("perf.data", &(struct recording_options){ 0 }, NULL);
	g_autoptr(Profile) single = profile_create(recording, &options);
	g_autoptr(Profile) counted = profile_create(recording, &options);

	for (const struct sample *sample; (sample = recording_next(recording));) {
		uint64_t times = g_rand_int_range(rand, 1, 5);

		for (uint64_t i = 0; i < times; i++)
			profile_add(single, sample);
		tracer_chain(recording_tracer(recording), sample, CHAIN_FULL, &chain);
		profile_add_chain(counted,
				  &(struct chain_count){ sample->event, chain.locations,
							 chain.depth, .samples = times,
							 .period = times * sample->period });
	}
	expect_equal(single, counted);
}
