#include "profiler/perfdata/source.h"
#include "profiler/record/options.h"
#include "profiler/record/trim.h"
#include "tests/support/shell.h"
#include "unwind/lock_parent.h"

#define K PERF_CONTEXT_KERNEL
#define U PERF_CONTEXT_USER
#define PLAIN 0xffffffff81000010
#define CALLER 0xffffffff81000110
#define SLOW_PATH 0xffffffff81000210
#define LOCK 0xffffffff81000310
#define LOCK_END 0xffffffff81000400
#define TRACING 0xffffffff81000510
#define FUTEX 0xffffffff81000610
#define APP 0x401000
#define CGROUP 77

static const char kallsyms_text[] = "ffffffff81000000 T _text\n"
				    "ffffffff81000000 T _stext\n"
				    "ffffffff81000000 T do_dup\n"
				    "ffffffff81000100 T alloc_fd\n"
				    "ffffffff81000200 T __lock_text_start\n"
				    "ffffffff81000200 T native_queued_spin_lock_slowpath\n"
				    "ffffffff81000300 T _raw_spin_lock\n"
				    "ffffffff81000400 T __lock_text_end\n"
				    "ffffffff81000400 T vfs_read\n"
				    "ffffffff81000500 T __traceiter_contention_begin\n"
				    "ffffffff81000600 T __x64_sys_futex\n"
				    "ffffffff81000700 T _etext\n";

/* Trims a sample of these words, which a cgroup follows, and parses it again. */
static struct sample trim_words(const struct trim *trim, struct perf_event_attr attr,
				const uint64_t *words, size_t count, uint64_t *buffer)
{
	g_autoptr(Header) header = header_create();
	struct perf_event_header *start = (void *)buffer;
	struct sample sample = { 0 };

	attr.sample_type |= PERF_SAMPLE_CGROUP;

	struct record record = { 0, start, header_add_event(header, &attr, NULL) };

	*start = (struct perf_event_header){ PERF_RECORD_SAMPLE, 0, 8 * (count + 2) };
	memcpy(buffer + 1, words, 8 * count);
	buffer[count + 1] = CGROUP;
	cr_assert(sample_parse(&record, &sample));
	trim_sample(trim, start, &sample);
	cr_assert(sample_parse(&record, &sample));
	cr_assert_eq(sample.cgroup, CGROUP);
	cr_assert_eq(buffer[start->size / 8 - 1], CGROUP);
	return sample;
}

static unsigned int kept_of(struct trim trim, uint32_t type, const uint64_t *chain, size_t count)
{
	struct perf_event_attr attr = { type, .sample_type = PERF_SAMPLE_CALLCHAIN };
	uint64_t words[16] = { count }, buffer[32];

	memcpy(words + 1, chain, 8 * count);

	struct sample sample = trim_words(&trim, attr, words, count + 1, buffer);

	cr_assert(!memcmp(sample.ips, chain, 8 * sample.nr_ips));
	return sample.nr_ips;
}

#define KEPT(trim, type, ...)                                              \
	kept_of(trim, PERF_TYPE_##type, (const uint64_t[]){ __VA_ARGS__ }, \
		G_N_ELEMENTS(((const uint64_t[]){ __VA_ARGS__ })))

static struct lock_ranges *small_kernel(void)
{
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(kallsyms_text, strlen(kallsyms_text), NULL);

	cr_assert(kallsyms);
	return lock_ranges_create(kallsyms, NULL);
}

Test(trim, lock_part_counts_as_one_frame_and_bare_markers_go)
{
	g_autoptr(LockRanges) ranges = small_kernel();
	struct trim two = { 2, ranges };

	cr_assert_eq(KEPT(two, SOFTWARE, K, SLOW_PATH, LOCK, CALLER, PLAIN, U, APP), 4);
	cr_assert_eq(KEPT(two, SOFTWARE, K, CALLER, PLAIN, PLAIN, U), 3);
	cr_assert_eq(KEPT(two, SOFTWARE, K, CALLER, PLAIN, U, APP), 3);
	cr_assert_eq(KEPT(two, SOFTWARE, K, CALLER, U, APP, APP), 4);
	cr_assert_eq(KEPT(two, SOFTWARE, K, SLOW_PATH, LOCK, U), 3);
	cr_assert_eq(KEPT(two, SOFTWARE, U, APP, APP, APP), 3);
	cr_assert_eq(KEPT(two, SOFTWARE, K, U), 0);
}

Test(trim, a_precise_sample_that_left_its_lock_keeps_the_way_to_the_parent)
{
	static const uint64_t cases[][2] = { { LOCK, 5 }, { PLAIN, 3 } };
	g_autoptr(LockRanges) ranges = small_kernel();
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		uint64_t words[] = { cases[i][0], 6, K, PLAIN + 8, PLAIN, CALLER, PLAIN, PLAIN };
		uint64_t buffer[32];
		struct sample sample = trim_words(&(struct trim){ 2, ranges }, attr, words,
						  G_N_ELEMENTS(words), buffer);

		cr_assert_eq(sample.nr_ips, cases[i][1]);
	}
}

Test(trim, return_address_just_past_a_lock_function_is_in_it)
{
	g_autoptr(LockRanges) ranges = small_kernel();
	struct trim two = { 2, ranges };

	cr_assert_eq(KEPT(two, SOFTWARE, K, SLOW_PATH, LOCK_END, CALLER, PLAIN), 4);
}

Test(trim, tracepoint_keeps_its_caller_past_a_repeated_frame_and_tracing_code)
{
	g_autoptr(LockRanges) ranges = small_kernel();
	struct trim two = { 2, ranges };

	cr_assert_eq(KEPT(two, TRACEPOINT, K, TRACING, TRACING, SLOW_PATH, CALLER, PLAIN), 5);
	cr_assert_eq(KEPT(two, TRACEPOINT, K, CALLER, CALLER, PLAIN, PLAIN), 4);
}

Test(trim, chain_whose_lock_code_cannot_be_told_stays_whole)
{
	struct trim blind = { 2, NULL, true };

	cr_assert_eq(KEPT(blind, SOFTWARE, K, SLOW_PATH, LOCK, CALLER, PLAIN, U), 5);
	cr_assert_eq(KEPT(blind, SOFTWARE, U, APP, APP, APP), 4);
}

Test(trim, stack_copy_is_cut_to_what_was_filled)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_STACK_USER };
	uint64_t words[] = { 40, 1, 2, 3, 4, 5, 12 }, buffer[32];
	struct sample sample = trim_words(&(struct trim){ 0 }, attr, words, 7, buffer);

	cr_assert_eq(buffer[1], 16);
	cr_assert_eq(sample.stack_size, 12);
	cr_assert(!memcmp(sample.stack, words + 1, 12));
}

Test(trim, stack_copy_stays_only_where_user_frames_may_be_wanted)
{
	g_autoptr(LockRanges) ranges = small_kernel();
	struct trim two = { 2, ranges };
	struct perf_event_attr attr = {
		.sample_type =
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = 3,
	};
	uint64_t words[] = { 5, K, LOCK, CALLER, PLAIN, FUTEX, PERF_SAMPLE_REGS_ABI_64,
			     1, 2, 8,	 APP,	 8 };
	uint64_t buffer[32];
	struct sample sample = trim_words(&two, attr, words, G_N_ELEMENTS(words), buffer);

	cr_assert(sample.nr_ips == 5 && sample.user_regs.abi && sample.stack_size == 8);
	words[5] = PLAIN;
	sample = trim_words(&two, attr, words, G_N_ELEMENTS(words), buffer);
	cr_assert(sample.nr_ips == 3 && !sample.user_regs.abi && !sample.stack_size);
}

struct frames {
	const struct lock_ranges *ranges;
	const unaligned_u64 *addresses;
};

static struct lock_role role_at(const void *context, unsigned int index)
{
	const struct frames *frames = context;

	return lock_ranges_role(frames->ranges, frames->addresses[index] - !!index);
}

/* The address of the lock parent; 0 if the sample is no lock time, and 1 if that is cut off. */
static uint64_t parent_of(const struct sample *sample, const struct lock_ranges *ranges,
			  unsigned int classes)
{
	struct frames frames = { ranges, sample->ips + 1 };
	unsigned int depth = 0;

	if (!sample->nr_ips || sample->ips[0] != K)
		return 0;
	while (depth + 1 < sample->nr_ips && frames.addresses[depth] < PERF_CONTEXT_MAX)
		depth++;

	struct lock_part part =
		lock_part_find(&(struct lock_chain){ depth, depth, role_at, &frames }, classes);

	return !part.length ? 0 : part.cut_off ? 1 : frames.addresses[part.length];
}

/* Returns whether the sample is lock time. */
static bool check_parents(const struct record *record, const struct lock_ranges *ranges)
{
	static const unsigned int classes[] = { LOCK_TEXT, LOCK_TEXT | LOCK_SPIN, LOCK_SLEEP,
						LOCK_TEXT | LOCK_SPIN | LOCK_SLEEP,
						LOCK_KERNEL_CLASSES };
	struct perf_event_header header;
	struct sample full = { 0 }, cut = { 0 };

	memcpy(&header, record->data, sizeof(header));

	g_autofree struct perf_event_header *copy = g_memdup2(record->data, header.size);

	cr_assert(sample_parse(record, &full));
	cr_assert(sample_parse(&(struct record){ 0, copy, record->event }, &cut));
	/* As the kernel would have cut it; the 1 is for the marker. */
	cut.nr_ips = MIN(
		cut.nr_ips,
		1 + 2 + DEFAULT_LOCK_RESERVE +
			(record->event->attr.type == PERF_TYPE_TRACEPOINT ? TRACING_FRAMES : 0));
	trim_sample(&(struct trim){ 2, ranges }, copy, &cut);
	for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
		cr_assert_eq(parent_of(&cut, ranges, classes[i]),
			     parent_of(&full, ranges, classes[i]));
	return parent_of(&full, ranges, LOCK_KERNEL_CLASSES);
}

static void check_recording(const char *folder, const char *file, const struct lock_ranges *ranges)
{
	g_autofree char *path = g_build_filename(folder, file, NULL);
	g_autoptr(Source) source = source_open(path, &(struct source_options){ 0 }, NULL);
	const struct record *records;
	unsigned int lock_samples = 0;

	cr_assert(source, "%s", path);
	for (ssize_t count; (count = source_read(source, &records, NULL)) > 0;) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++)
			lock_samples += check_parents(&records[i], ranges);
	}
	cr_assert_gt(lock_samples, 50, "%s", path);
}

Test(trim, depth_2_changes_no_parent_on_real_kernels)
{
	static const char *const kernels[] = { "6.1-amd64", "6.12-amd64", "6.12-rt-amd64",
					       "6.12-arm64", "6.12-rt-arm64" };

	need_shared();
	for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
		g_autofree char *folder =
			g_build_filename(g_getenv("SHARED"), "kernels", kernels[i], NULL);
		g_autofree char *path = g_build_filename(folder, "kallsyms.xz", NULL);
		g_autoptr(GError) error = NULL;
		g_autoptr(Kallsyms) kallsyms = kallsyms_read(path, &error);

		cr_assert(kallsyms, "%s", error->message);

		g_autoptr(LockRanges) ranges = lock_ranges_create(kallsyms, NULL);

		check_recording(folder, "full.perf.data", ranges);
		check_recording(folder, "contention.perf.data", ranges);
	}
}
