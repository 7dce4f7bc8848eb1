#include <inttypes.h>

#include "profiler/model/count/profile.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define STEPS 10000
#define PIDS 4
#define THREAD 1000 /* from a pid to its second tid */
#define USER_START 0x400000

/* So few that chains often agree up to some frame, and then differ. */
static char *random_stack(GRand *rand)
{
	static const char *const locks[] = { "_raw_spin_lock", "_raw_spin_lock", "mutex_lock",
					     "preempt_count_add" };
	GString *stack = g_string_new(NULL);
	int helpers = g_rand_boolean(rand) ? 0 : g_rand_int_range(rand, 0, 12);

	if (g_rand_int_range(rand, 0, 3)) {
		if (g_rand_boolean(rand))
			g_string_append(stack, locks[g_rand_int_range(rand, 0, 4)]);
		while (helpers--)
			g_string_append(stack, " _raw_spin_lock");
		if (!stack->len)
			g_string_append_printf(stack, "memcpy+%#x", g_rand_int_range(rand, 0, 9));
		for (int callers = g_rand_int_range(rand, 0, 4); callers--;)
			g_string_append(stack, g_rand_boolean(rand) ? " alloc_fd" : " close_fd");
	}
	/* Half of these addresses are in no mapping. */
	for (int frames = g_rand_int_range(rand, !stack->len, 3); frames--;)
		g_string_append_printf(stack, " %#x",
				       USER_START + 0x800 * g_rand_int_range(rand, 0, 4));
	return g_string_free(stack, false);
}

static void save_random(guint32 seed)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	g_autoptr(FakeRecording) fake = fake_create();
	const struct event *events[] = { fake_event(fake, "cycles"),
					 fake_event(fake, "cpu-clock") };

	for (int step = 0; step < STEPS; step++) {
		int32_t pid = FAKE_PID + g_rand_int_range(rand, 0, PIDS);
		bool idle = step % 11 == 0;
		g_autofree char *stack = random_stack(rand);

		switch (g_rand_int_range(rand, 0, 400)) {
		case 0:
			fake_exec(fake, pid, "new");
			break;
		case 1:
			fake_fork(fake, FAKE_PID, pid + 1, pid + 1);
			fake_fork(fake, pid + 1, pid + 1, pid + 1 + THREAD);
			break;
		case 2 ... 4:
			fake_mmap(fake, pid, USER_START, 0x1000, 0,
				  step % 2 ? "/none/a" : "/none/b");
			break;
		case 5:
			fake_round(fake);
			break;
		case 6:
			fake->time += DEFAULT_SLICE_NS;
			break;
		default:
			fake_sample(fake, .event = events[step % 7 == 0], .stack = stack,
				    .pid = pid, .tid = step % 5 || idle ? 0 : pid + THREAD,
				    .cpu = step % 4 == 0, .idle = idle, .period = 1 + step % 3,
				    .repeat = 1 + step % 2);
		}
	}
	fake_sample(fake, .stack = "pv_native_safe_halt", .repeat = 10);
	fake_sample(fake, .stack = "pv_native_safe_halt", .repeat = 10, .idle = true);
	fake_save(fake, "perf.data");
}

typedef char *describer(const struct profile_entry *entry);

/* All that a flat report may show. */
static char *as_lock_time(const struct profile_entry *entry)
{
	const struct trace *trace = &entry->trace;
	unsigned int above = trace->lock.length + 1;
	bool has_above = above > 1 && above < trace->depth && trace->frames[above]->kernel;

	return g_strdup_printf("%s idle %d, %s in %s, %u lock frames, %s under %s, class %u missed",
			       entry->event_name, entry->idle, trace->leaf->symbol,
			       trace->leaf->dso_name, trace->lock.length, trace->charged->symbol,
			       has_above ? trace->frames[above]->symbol : "-", trace->missed_class);
}

static char *exactly(const struct profile_entry *entry)
{
	const struct sample_context *context = &entry->context;
	GString *text = g_string_new(entry->event_name);

	g_string_append_printf(text, " %d %s %d/%d %u %" PRIu64, entry->idle, context->comm ?: "-",
			       context->pid, context->tid, context->cpu, context->slice);
	for (unsigned int i = 0; i < entry->trace.depth; i++)
		g_string_append_printf(text, " %s:%" PRIx64, entry->trace.frames[i]->dso_name,
				       entry->trace.frames[i]->address);
	return g_string_free(text, false);
}

/* Adds @sign times each entry to the sum for its description. */
static void sum_entries(GHashTable *sums, const struct profile *profile, describer *describe,
			int sign)
{
	struct profile_entry entry;

	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		char *key = describe(&entry);
		int64_t sum = (intptr_t)g_hash_table_lookup(sums, key);

		sum += sign * (int64_t)(entry.samples << 32 | entry.period);
		g_hash_table_insert(sums, key, GSIZE_TO_POINTER(sum));
	}
}

static void expect_as_one_by_one(unsigned int classes, struct profile_options needs,
				 describer *describe)
{
	struct recording_options options = { .locks = { true, classes }, .jobs = 1 };
	g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(Recording) first = recording_open("perf.data", &options, NULL);
	g_autoptr(Recording) second = recording_open("perf.data", &options, NULL);
	g_autoptr(Profile) quick = profile_read(first, &needs, NULL);
	g_autoptr(Profile) slow =
		profile_create(second, &(struct profile_options){ needs.keys, CHAIN_FULL });
	GHashTableIter iter;
	void *key, *sum;

	for (const struct sample *sample; (sample = recording_next(second));)
		profile_add(slow, sample);
	sum_entries(sums, quick, describe, 1);
	sum_entries(sums, slow, describe, -1);
	cr_assert_gt(g_hash_table_size(sums), 100);
	for (g_hash_table_iter_init(&iter, sums); g_hash_table_iter_next(&iter, &key, &sum);)
		cr_assert_null(sum, "%s: %" PRIdPTR " too many", (char *)key, (intptr_t)sum >> 32);
}

Test(precount, lock_time_is_as_whole_chains_give_it_one_by_one)
{
	for (guint32 seed = 1; seed <= 3; seed++) {
		struct profile_options needs = { .chains = CHAIN_LOCK_PARENT,
						 .by_function = seed > 1 };

		save_random(seed);
		expect_as_one_by_one(LOCK_TEXT, needs, as_lock_time);
		expect_as_one_by_one(LOCK_TEXT | LOCK_SPIN, needs, as_lock_time);
		expect_as_one_by_one(LOCK_KERNEL_CLASSES, needs, as_lock_time);
	}
}

Test(precount, a_fingerprint_tells_apart_all_that_a_profile_does)
{
	const unsigned int keys[] = { 0, KEY_COMM, KEY_PID, KEY_TID, KEY_CPU, KEY_TIME };

	save_random(4);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		expect_as_one_by_one(0, (struct profile_options){ keys[i], CHAIN_FULL }, exactly);
}

Test(precount, the_places_of_one_function_are_one_entry_if_they_may_be)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "memcpy+1 do_read");
	fake_sample(fake, .stack = "memcpy+2 do_read", .repeat = 2);
	fake_sample(fake, .stack = "memset+1 do_read");
	fake_save(fake, "perf.data");
	for (int by_function = 0; by_function < 2; by_function++) {
		struct profile_options needs = { .chains = CHAIN_FULL, .by_function = by_function };
		g_autoptr(Recording) recording =
			recording_open("perf.data", &(struct recording_options){ 0 }, NULL);
		g_autoptr(Profile) profile = profile_read(recording, &needs, NULL);
		struct profile_entry entry;

		cr_assert(profile_next(profile, &(size_t){ 0 }, &entry));
		cr_assert_str_eq(entry.trace.leaf->symbol, "memcpy");
		cr_assert_eq(entry.samples, by_function ? 3 : 1);
	}
}
