#include <inttypes.h>

#include "profiler/model/count/profile.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

#define STEPS 20000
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
		for (int callers = g_rand_int_range(rand, !stack->len, 4); callers--;)
			g_string_append(stack, g_rand_boolean(rand) ? " alloc_fd" : " close_fd");
	}
	if (!stack->len || g_rand_boolean(rand))
		g_string_append_printf(stack, " %#x", USER_START + g_rand_int_range(rand, 0, 2));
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
		default:
			fake_sample(fake, .event = events[step % 7 == 0], .stack = stack,
				    .pid = pid, .tid = step % 5 || idle ? 0 : pid + THREAD,
				    .idle = idle, .period = 1 + step % 3, .repeat = 1 + step % 2);
		}
	}
	fake_sample(fake, .stack = "pv_native_safe_halt", .repeat = 10);
	fake_sample(fake, .stack = "pv_native_safe_halt", .repeat = 10, .idle = true);
	fake_save(fake, "perf.data");
}

/* Adds @sign times each entry to the sum for all that a flat report may show of it. */
static void sum_entries(GHashTable *sums, const struct profile *profile, int sign)
{
	struct profile_entry entry;

	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		const struct trace *trace = &entry.trace;
		unsigned int above = trace->lock.length + 1;
		bool has_above = above > 1 && above < trace->depth && trace->frames[above]->kernel;
		char *key = g_strdup_printf(
			"%s idle %d, %s in %s, %u lock frames, %s under %s, class %u missed",
			entry.event_name, entry.idle, trace->leaf->symbol, trace->leaf->dso_name,
			trace->lock.length, trace->charged->symbol,
			has_above ? trace->frames[above]->symbol : "-", trace->missed_class);
		int64_t sum = (intptr_t)g_hash_table_lookup(sums, key);

		sum += sign * (int64_t)(entry.samples << 32 | entry.period);
		g_hash_table_insert(sums, key, GSIZE_TO_POINTER(sum));
	}
}

static void expect_as_one_by_one(unsigned int classes)
{
	struct recording_options options = { .locks.parent = true,
					     .locks.classes = classes,
					     .jobs = 1 };
	g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(Recording) first = recording_open("perf.data", &options, NULL);
	g_autoptr(Recording) second = recording_open("perf.data", &options, NULL);
	g_autoptr(Profile) quick =
		profile_read(first, &(struct profile_options){ .chains = CHAIN_LOCK_PARENT }, NULL);
	g_autoptr(Profile) slow =
		profile_create(second, &(struct profile_options){ .chains = CHAIN_FULL });
	GHashTableIter iter;
	void *key, *sum;

	for (const struct sample *sample; (sample = recording_next(second));)
		profile_add(slow, sample);
	sum_entries(sums, quick, 1);
	sum_entries(sums, slow, -1);
	cr_assert_gt(g_hash_table_size(sums), 100);
	for (g_hash_table_iter_init(&iter, sums); g_hash_table_iter_next(&iter, &key, &sum);)
		cr_assert_null(sum, "%s: %" PRIdPTR " too many", (char *)key, (intptr_t)sum >> 32);
}

Test(shortcuts, count_as_whole_chains_do_one_by_one)
{
	for (guint32 seed = 1; seed <= 3; seed++) {
		save_random(seed);
		expect_as_one_by_one(LOCK_TEXT);
		expect_as_one_by_one(LOCK_TEXT | LOCK_SPIN);
		expect_as_one_by_one(LOCK_KERNEL_CLASSES);
	}
}
