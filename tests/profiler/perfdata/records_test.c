#include <criterion/criterion.h>

#include "profiler/perfdata/event.h"
#include "profiler/perfdata/format.h"
#include "profiler/perfdata/records.h"

#define ALL_FIELDS ((PERF_SAMPLE_MAX - 1) & ~(uint64_t)PERF_SAMPLE_WEIGHT)
#define BRANCH_COUNTERS (1 << 19)

/* A sample of every field, in the order of <linux/perf_event.h>. */
static const struct {
	uint64_t field;
	size_t count;
	uint64_t words[9];
} parts[] = {
	{ PERF_SAMPLE_IDENTIFIER, 1, { 7 } },
	{ PERF_SAMPLE_IP, 1, { 0x1234 } },
	{ PERF_SAMPLE_TID, 1, { 12ull << 32 | 11 } },
	{ PERF_SAMPLE_TIME, 1, { 99 } },
	{ PERF_SAMPLE_ADDR, 1, { 0xadd } },
	{ PERF_SAMPLE_ID, 1, { 7 } },
	{ PERF_SAMPLE_STREAM_ID, 1, { 8 } },
	{ PERF_SAMPLE_CPU, 1, { 3 } },
	{ PERF_SAMPLE_PERIOD, 1, { 1000 } },
	{ PERF_SAMPLE_READ, 8, { 2, 55, 100, 7, 0, 200, 9, 0 } },
	{ PERF_SAMPLE_CALLCHAIN, 3, { 2, 0xa, 0xb } },
	{ PERF_SAMPLE_RAW, 2, { 12, 0 } },
	{ PERF_SAMPLE_BRANCH_STACK, 6, { 1, 5, 1, 2, 3, 4 } },
	{ PERF_SAMPLE_REGS_USER, 3, { PERF_SAMPLE_REGS_ABI_64, 21, 22 } },
	{ PERF_SAMPLE_STACK_USER, 4, { 16, 1, 2, 8 } },
	{ PERF_SAMPLE_WEIGHT_STRUCT, 1, { 1 } },
	{ PERF_SAMPLE_DATA_SRC, 1, { 2 } },
	{ PERF_SAMPLE_TRANSACTION, 1, { 3 } },
	{ PERF_SAMPLE_REGS_INTR, 2, { PERF_SAMPLE_REGS_ABI_64, 31 } },
	{ PERF_SAMPLE_PHYS_ADDR, 1, { 4 } },
	{ PERF_SAMPLE_CGROUP, 1, { 42 } },
};

static void check_fields(const struct sample *sample, uint64_t type)
{
	uint64_t value = 0, id = 0;

	if (sample->nr_counters)
		sample_counter(sample, 1, &value, &id);

	const uint64_t checks[][4] = {
		/* field, got, expected with it, and without */
		{ PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID, sample->id, 7, 0 },
		{ PERF_SAMPLE_IP, sample->ip, 0x1234, 0 },
		{ PERF_SAMPLE_TID, sample->tid, 12, NO_TASK },
		{ PERF_SAMPLE_ADDR, sample->addr, 0xadd, 0 },
		{ PERF_SAMPLE_CPU, sample->cpu, 3, NO_CPU },
		{ PERF_SAMPLE_PERIOD, sample->period, 1000, 500 },
		{ PERF_SAMPLE_READ, value + id, 209, 0 },
		{ PERF_SAMPLE_CALLCHAIN, sample->nr_ips ? sample->ips[1] : 0, 0xb, 0 },
		{ PERF_SAMPLE_RAW, sample->raw.size, 12, 0 },
		{ PERF_SAMPLE_REGS_USER, sample->user_regs.abi ? sample->user_regs.values[1] : 0,
		  22, 0 },
		{ PERF_SAMPLE_STACK_USER, sample->stack_size, 8, 0 },
		{ PERF_SAMPLE_REGS_INTR, sample->intr_regs.abi ? sample->intr_regs.values[0] : 0,
		  31, 0 },
		{ PERF_SAMPLE_CGROUP, sample->cgroup, 42, 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
		if (checks[i][1] != checks[i][type & checks[i][0] ? 2 : 3])
			cr_assert_fail("field %#lx of type %#lx", checks[i][0], type);
	}
}

Test(records, any_set_of_fields_parses_and_a_shorter_record_does_not)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(11);
	g_autoptr(Header) header = header_create();
	struct sample sample = { 0 };

	for (int trial = 0; trial < 500; trial++) {
		struct perf_event_attr attr = {
			.sample_type = (g_rand_int(random) & ALL_FIELDS) | PERF_SAMPLE_TIME,
			.sample_period = 500,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_ID | PERF_FORMAT_LOST,
			.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_COUNTERS,
			.sample_regs_user = 0x11,
			.sample_regs_intr = 0x100,
		};
		g_autoptr(GByteArray) out = g_byte_array_new();

		record_begin(out, PERF_RECORD_SAMPLE, 0);
		for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
			if (attr.sample_type & parts[i].field)
				put_bytes(out, parts[i].words, parts[i].count * sizeof(uint64_t));
		}
		record_end(out, 0);

		struct record record = { 99, out->data, header_add_event(header, &attr, NULL) };

		cr_assert(sample_parse(&record, &sample));
		check_fields(&sample, attr.sample_type);
		((struct unaligned_header *)out->data)->size--;
		cr_assert_not(sample_parse(&record, &sample));
	}
}

static struct sideband read_back(GByteArray *out, const struct event *event, struct sideband record)
{
	struct sideband copy;

	record.cpu = 5;
	sideband_append(g_byte_array_set_size(out, 0), event, 1, &record);
	cr_assert(sideband_parse(&(struct record){ 1, out->data, event }, &copy));
	cr_assert(copy.type == record.type && copy.cpu == 5 && out->len % 8 == 0);
	return copy;
}

Test(records, made_up_records_read_back)
{
	g_autoptr(Header) header = header_create();
	g_autoptr(GByteArray) out = g_byte_array_new();
	const struct event *event = header_add_event(
		header, &(struct perf_event_attr){ .sample_type = ALL_FIELDS, .sample_id_all = 1 },
		NULL);
	struct sideband mmap = { PERF_RECORD_MMAP,
				 .mmap = { 1, 2, 3, 4, 5, { .inode = 6 }, true, "/x" } };
	struct sideband got = read_back(out, event, mmap);

	cr_assert(got.mmap.offset == 5 && got.mmap.id.inode == 6 && got.mmap.executable);
	mmap.mmap.id.build_id = (struct build_id){ 2, { 8, 9 } };
	mmap.mmap.executable = false;
	got = read_back(out, event, mmap);
	cr_assert(got.mmap.id.build_id.bytes[1] == 9 && !got.mmap.id.inode && !got.mmap.executable);
	cr_assert_str_eq(got.mmap.path, "/x");

	got = read_back(out, event,
			(struct sideband){ PERF_RECORD_KSYMBOL, .ksymbol = { 1, 2, true, "f" } });
	cr_assert(got.ksymbol.length == 2 && got.ksymbol.removed && *got.ksymbol.name == 'f');
	got = read_back(out, event, (struct sideband){ PERF_RECORD_LOST, .lost = { 9 } });
	cr_assert_eq(got.lost.count, 9);
	got = read_back(out, event,
			(struct sideband){ RECORD_CALLCHAIN_DEFERRED,
					   .deferred = { 7, 8, 1, (uint64_t[]){ 9 } } });
	cr_assert(got.deferred.tid == 7 && got.deferred.cookie == 8 && got.deferred.ips[0] == 9);
}

Test(records, events_without_names_are_called_as_perf_calls_them)
{
	static const struct {
		struct perf_event_attr attr;
		const char *name;
	} cases[] = {
		{ { .exclude_kernel = 1, .precise_ip = 2 }, "cycles:upp" },
		{ { .config = 8ull << 32 | PERF_COUNT_HW_INSTRUCTIONS }, "instructions" },
		{ { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK },
		  "task-clock" },
		{ { .type = PERF_TYPE_HW_CACHE, .config = 0x10002 }, "LLC-load-misses" },
		{ { .type = PERF_TYPE_RAW, .config = 0x1a8 }, "raw 0x1a8" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = attr_name(&cases[i].attr);

		cr_assert_str_eq(name, cases[i].name);
	}
}
