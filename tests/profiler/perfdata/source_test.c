#include <unistd.h>
#include <zstd.h>

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/write/writer.h"
#include "tests/profiler/perfdata/reading.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

TestSuite(source, .timeout = 120);

/* The tid of each record in turn, with a "c" before that of a COMM. */
static char *list_records(const char *path, bool ordered)
{
	g_autoptr(Source) source = open_source(path, ordered);
	GString *list = g_string_new(NULL);
	const struct record *records;
	struct sample sample = { 0 };
	struct sideband other;

	for (ssize_t count; (count = source_read(source, &records, NULL)) > 0;) {
		for (ssize_t i = 0; i < count; i++) {
			if (record_is_sample(records) && sample_parse(&records[i], &sample))
				g_string_append_printf(list, "%d ", sample.tid);
			else if (sideband_parse(records, &other) && other.type == PERF_RECORD_COMM)
				g_string_append_printf(list, "c%d ", other.comm.tid);
		}
	}
	return g_string_free(list, false);
}

static void add_at(struct fake_recording *fake, uint64_t time, bool sample, int32_t tid)
{
	fake->time = time - 1000;
	if (sample)
		fake_sample(fake, .stack = "0x1000", .tid = tid);
	else
		fake_comm(fake, FAKE_PID, tid, "name");
}

struct planned {
	uint64_t time;
	int32_t tid;
	bool sample;
};

/* Rings that are drained in turn, with many ties, and records that miss their round by one. */
static GArray *add_random_rounds(struct fake_recording *fake, GRand *random)
{
	GArray *plan = g_array_new(false, false, sizeof(struct planned));
	uint64_t latest = 5000, before = 5000;

	for (int round = 0; round < 8; round++) {
		uint64_t certain = before;

		before = latest;
		for (int cpu = g_rand_int_range(random, 0, 5); cpu; cpu--) {
			uint64_t time = certain;

			for (int left = g_rand_int_range(random, 0, 40); left; left--) {
				struct planned record = { time += g_rand_int_range(random, 0, 3),
							  plan->len + 1,
							  g_rand_int_range(random, 0, 6) };

				add_at(fake, record.time, record.sample, record.tid);
				g_array_append_val(plan, record);
				latest = MAX(latest, time);
			}
		}
		fake_round(fake);
	}
	return plan;
}

static int by_time(const void *a, const void *b)
{
	const struct planned *x = a, *y = b;

	return x->time == y->time ? x->tid - y->tid : x->time < y->time ? -1 : 1;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorts the samples between one COMM and the next. */
static char *forget_sample_order(const char *list)
{
	g_auto(GStrv) words = g_strsplit(list, " ", 0);

	for (size_t start = 0, end = 0; words[end]; end++) {
		if (g_ascii_isdigit(*words[end]))
			continue;
		qsort(words + start, end - start, sizeof(*words), by_text);
		start = end + 1;
	}
	return g_strjoinv(" ", words);
}

Test(source, random_rounds_come_out_as_a_stable_sort_would_give_them)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	for (int trial = 0; trial < 60; trial++) {
		g_autoptr(FakeRecording) fake = fake_create();
		g_autoptr(GArray) plan = add_random_rounds(fake, random);
		g_autoptr(GString) sorted = g_string_new(NULL);

		g_array_sort(plan, by_time);
		for (unsigned int i = 0; i < plan->len; i++) {
			const struct planned *record = &g_array_index(plan, struct planned, i);

			g_string_append_printf(sorted, "%s%d ", record->sample ? "" : "c",
					       record->tid);
		}
		fake->zstd_level = trial % 2;
		fake_save(fake, "perf.data");

		g_autofree char *merged = list_records("perf.data", true);
		g_autofree char *relaxed = list_records("perf.data", false);
		g_autofree char *got = forget_sample_order(relaxed);
		g_autofree char *expected = forget_sample_order(sorted->str);

		cr_assert_str_eq(merged, sorted->str, "trial %d", trial);
		cr_assert_str_eq(got, expected, "trial %d", trial);
	}
}

Test(source, a_late_record_is_delivered_and_counted)
{
	g_autoptr(FakeRecording) fake = fake_create();

	add_at(fake, 9000, true, 1);
	fake_round(fake);
	fake_round(fake);
	add_at(fake, 8000, true, 2);
	fake_save(fake, "perf.data");

	g_autoptr(Source) source = open_source("perf.data", true);

	cr_assert_eq(count_samples(source), 2);
	cr_assert_eq(source_stats(source)->late_records, 1);
}

Test(source, file_order_holds_where_only_samples_have_a_time)
{
	g_autoptr(FakeRecording) fake = fake_create();
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME };

	g_array_append_val(header_add_event(fake->header, &attr, NULL)->ids, (uint64_t){ 1 });
	add_at(fake, 9000, true, 1);
	add_at(fake, 9500, false, 2);
	add_at(fake, 8000, true, 3);
	fake_save(fake, "perf.data");

	g_autofree char *list = list_records("perf.data", false);

	cr_assert_str_eq(list, "1 c2 3 ");
}

Test(source, the_files_of_a_directory_are_merged)
{
	g_autoptr(FakeRecording) fake = fake_create();

	sh_ok("mkdir -p run/kcore_dir; touch run/kcore_dir/kallsyms");
	add_at(fake, 3000, false, 3);
	fake_save(fake, "run/data");
	for (int part = 0; part < 2; part++) {
		g_autofree char *path = g_strdup_printf("run/data.%d", part);

		g_byte_array_set_size(fake->records, 0);
		add_at(fake, 1001 + part, true, 1 + part);
		add_at(fake, 4000 + part, true, 4 + part);
		g_file_set_contents(path, (char *)fake->records->data, fake->records->len, NULL);
	}

	g_autofree char *list = list_records("run", true);
	g_autoptr(Source) source = open_source("run", false);

	cr_assert_str_eq(list, "1 2 c3 4 5 ");
	cr_assert_str_eq(source_header(source)->kallsyms_path, "run/kcore_dir/kallsyms");
}

Test(source, a_live_pipe_gives_each_round_and_can_be_left_while_it_is_open)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const struct source_options options = { .read_ahead = true, .live = true };
	const struct record *records;
	int ends[2];

	cr_assert(!pipe(ends));
	fake_sample(fake, .stack = "0x1000", .repeat = 3);

	g_autoptr(Writer) writer = writer_open_fd(ends[1], "pipe", 1);

	cr_assert(writer_start(writer, fake->header, NULL) &&
		  writer_append(writer, fake->records->data, fake->records->len, NULL) &&
		  writer_end_round(writer, NULL));

	g_autoptr(Source) source = source_open_fd(ends[0], "pipe", &options, NULL);

	cr_assert(source_read(source, &records, NULL) == 1 && !record_is_sample(records));
	cr_assert(writer_end_round(writer, NULL));
	cr_assert(source_read(source, &records, NULL) == 3 && record_is_sample(records));
	cr_assert(source_read(source, &records, NULL) == 1 && !record_is_sample(records));
	cr_assert_not(source_can_reopen(source));
}

Test(source, unknown_records_and_stray_samples_are_passed_over_and_counted)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event(fake, "cycles");
	fake_event(fake, "instructions");
	record_end(fake->records, record_begin(fake->records, 40, 0));
	record_end(fake->records, record_begin(fake->records, 200, 0));

	size_t stray = record_begin(fake->records, PERF_RECORD_SAMPLE, 0);

	put_u64(fake->records, 77);
	record_end(fake->records, stray);
	fake_sample(fake, .repeat = 2);
	fake_save(fake, "perf.data");

	g_autoptr(Source) source = open_source("perf.data", false);
	const struct source_stats *stats = source_stats(source);

	cr_assert_eq(count_samples(source), 2);
	cr_assert(stats->unknown_records == 2 && stats->stray_samples == 1 && !stats->incomplete);
}

Test(source, simpleperf_may_announce_ids_among_the_records)
{
	g_autoptr(FakeRecording) fake = fake_create();
	const uint64_t ids[] = { 1, 1, 77 }; /* how many, the event, its new id */

	fake_event(fake, "cycles");

	const struct event *second = fake_event(fake, "instructions");
	size_t start = record_begin(fake->records, RECORD_SIMPLEPERF_EVENT_IDS, 0);

	put_bytes(fake->records, ids, sizeof(ids));
	record_end(fake->records, start);
	g_array_index(second->ids, uint64_t, 0) = 77;
	fake_sample(fake, second, "0x1000");
	g_array_index(second->ids, uint64_t, 0) = 5;
	fake_save(fake, "perf.data");

	g_autoptr(Source) source = open_source("perf.data", false);
	const struct record *records;

	cr_assert(source_read(source, &records, NULL) == 1 && records->event->index == 1);
}

/* As perf writes them: one stream, whose records need not end where the inner ones do. */
static void compress_records(GByteArray *records, size_t piece_size)
{
	g_autofree uint8_t *packed = g_malloc(records->len);
	size_t size = ZSTD_compress(packed, records->len, records->data, records->len, 1);

	g_byte_array_set_size(records, 0);
	for (size_t done = 0; done < size; done += piece_size) {
		size_t start = record_begin(records, RECORD_COMPRESSED2, 0);

		put_u64(records, MIN(piece_size, size - done));
		put_bytes(records, packed + done, MIN(piece_size, size - done));
		record_end(records, start);
	}
}

Test(source, records_may_span_compressed_records_and_buffers)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "0x1000 0x2000", .repeat = 20000);
	compress_records(fake->records, 333);
	fake_save(fake, "perf.data");

	g_autoptr(Source) source = open_source("perf.data", false);

	cr_assert_eq(count_samples(source), 20000);
	cr_assert_null(source_stats(source)->incomplete);
}

Test(source, a_zstd_bomb_ends_the_input)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_sample(fake, .stack = "0x1000");

	/* Records of an unknown type, each of 0x2828 bytes. */
	size_t start = fake->records->len, size = 5000 * 0x2828;

	memset(g_byte_array_set_size(fake->records, start + size)->data + start, 0x28, size);
	compress_records(fake->records, 60000);
	fake_save(fake, "perf.data");

	g_autoptr(Source) source = open_source("perf.data", false);

	cr_assert_eq(count_samples(source), 1);
	assert_contains(source_stats(source)->incomplete ?: "", "decompresses to more");
}

Test(source, what_is_no_recording_is_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "printf '2ELIFREP%0200d' 0", "big-endian" },
		{ "true", "empty" },
		{ "seq 100", "not a perf.data file" },
		{ "seq 100 | gzip", "gzip -d" },
		{ "printf PERFILE2h", "cut short" },
		{ "printf 'PERFILE2\\20\\0\\0\\0\\0\\0\\0\\0'", "before it describes any event" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		sh_ok("%s >input", cases[i][0]);
		cr_assert_null(source_open("input", &(struct source_options){ 0 }, &error));
		assert_contains(error->message, cases[i][1]);
	}
}

Test(source, a_missing_part_hides_no_later_one_and_makes_a_directory_incomplete)
{
	g_autoptr(FakeRecording) fake = fake_create();

	sh_ok("mkdir run");
	fake_sample(fake, .stack = "f", .repeat = 3);
	fake_save(fake, "run/data");
	g_file_set_contents("run/data.0", (char *)fake->records->data, fake->records->len, NULL);

	struct json_object *report = sh_json("cp run/data.{0,2}; lprof report --format json run");

	cr_assert_eq(json_int(report, "/samples"), 9);
	cr_assert_not(json_object_get_boolean(json_at(report, "/complete")));
	assert_contains(sh("lprof report run/data.2").err, "name its directory, run");
}
