#include <signal.h>
#include <sys/resource.h>

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/source.h"
#include "profiler/perfdata/tracing_data.h"
#include "profiler/perfdata/write/writer.h"
#include "tests/profiler/perfdata/reading.h"
#include "tests/support/fake_recording.h"
#include "tests/support/shell.h"

static struct fake_recording *make_varied(void)
{
	struct fake_recording *fake = fake_create();
	const int nodes[] = { 0, 1, 0, 1 };

	g_array_append_vals(fake->header->cpu_nodes, nodes, G_N_ELEMENTS(nodes));
	fake->header->command_line = g_strdup("lprof record -g");
	fake->header->identity->depth = 2;
	fake->header->closing->work = 1.5;
	fake->header->payloads[PRIVATE_USER_SYMBOLS] =
		g_bytes_new_take(g_strnfill(200000, 'x'), 200000);
	g_hash_table_insert(
		fake->header->build_ids, g_strdup("/bin/true"),
		g_memdup2(&(struct build_id){ 3, { 1, 2, 3 } }, sizeof(struct build_id)));
	fake_event(fake, "cpu-clock");

	const struct event *tracepoint = fake_tracepoint(fake, "test:probe", "int value");

	fake_comm(fake, FAKE_PID, FAKE_PID, "worker");
	fake_mmap(fake, FAKE_PID, 0x400000, 0x1000, 0, "/bin/true");
	for (int round = 0; round < 3; round++) {
		fake_sample(fake, .stack = "_raw_spin_lock caller 0x400100", .repeat = 4000);
		fake_sample(fake, .event = tracepoint, .fields = "value=-7");
		fake_round(fake);
	}
	return fake;
}

#define VARIED_SAMPLES 12003

static void save_form(struct fake_recording *fake, int form)
{
	fake->pipe = form & 1;
	fake->zstd_level = form / 2;
	fake_save(fake, "perf.data");
}

Test(writer, every_form_reads_back_with_its_header)
{
	g_autoptr(FakeRecording) fake = make_varied();

	for (int form = 0; form < 4; form++) {
		save_form(fake, form);

		g_autoptr(Source) source = open_source("perf.data", true);
		const struct header *header = source_header(source);
		const struct build_id *id = g_hash_table_lookup(header->build_ids, "/bin/true");

		cr_assert_str_eq(header->hostname, "testhost");
		cr_assert_str_eq(header->command_line, "lprof record -g");
		cr_assert_str_eq(header->identity->boot_id, fake->header->identity->boot_id);
		cr_assert_str_eq(header_event(header, 1)->format->name, "probe");
		cr_assert(header->identity->depth == 2 && header->closing->work == 1.5);
		cr_assert(id->size == 3 && id->bytes[2] == 3);
		cr_assert_arr_eq(header->cpu_nodes->data, fake->header->cpu_nodes->data,
				 4 * sizeof(int));
		cr_assert(header->payloads[PRIVATE_KERNEL_SYMBOLS]);
		cr_assert(g_bytes_equal(header->payloads[PRIVATE_USER_SYMBOLS],
					fake->header->payloads[PRIVATE_USER_SYMBOLS]));
		cr_assert_eq(count_samples(source), VARIED_SAMPLES);
		cr_assert_null(source_stats(source)->incomplete);
		cr_assert_eq(source_stats(source)->unknown_records, 0);
	}
}

Test(writer, perf_reads_every_form)
{
	g_autoptr(FakeRecording) fake = make_varied();

	need_program("perf");
	for (int form = 0; form < 4; form++) {
		save_form(fake, form);

		const char *counts = sh_ok("perf script -i %s -F comm,event | sort | uniq -c",
					   fake->pipe ? "- <perf.data" : "perf.data");

		cr_assert(g_regex_match_simple(
				  "12000 +worker +cpu-clock:\\s+3 +worker +test:probe:", counts, 0,
				  0),
			  "form %d: %s", form, counts);
		cr_assert_str_empty(
			sh("perf script -F comm -i %s", fake->pipe ? "- <perf.data" : "perf.data")
				.err);
	}
	save_form(fake, 0);
	assert_contains(sh_ok("perf report --header-only -I"), "node1 cpu list : 1,3");
	assert_contains(
		sh_ok("perf inject -i perf.data -o injected && perf report --stats -i injected"),
		"SAMPLE events:      12003");
}

/* So that it holds without the perf that warns, 7.2. */
Test(writer, no_private_record_is_shorter_than_perf_allows)
{
	g_autoptr(FakeRecording) fake = make_varied();
	g_autofree char *file = NULL;
	unsigned int count = 0;
	size_t size;

	save_form(fake, 1);
	cr_assert(g_file_get_contents("perf.data", &file, &size, NULL));
	for (size_t at = PIPE_HEADER_SIZE; at < size;) {
		const struct unaligned_header *record = (const void *)(file + at);
		uint32_t beyond = 0;

		if (record->type == RECORD_TRACING_DATA)
			memcpy(&beyond, record + 1, sizeof(beyond));
		count += record->type == RECORD_PRIVATE;
		cr_assert_geq(record->size, record->type == RECORD_PRIVATE ? 80 : 8);
		at += record->size + beyond;
	}
	cr_assert_geq(count, 4);
}

Test(writer, an_unfinished_file_keeps_its_names_and_opens_in_perf)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event(fake, "cpu-clock:special");
	fake_sample(fake, .repeat = 5);
	fake_round(fake);
	fake_sample(fake, .repeat = 2);
	fake->unfinished = true;
	fake_save(fake, "perf.data");

	g_autoptr(Source) source = open_source("perf.data", false);

	cr_assert_eq(count_samples(source), 7);
	assert_contains(source_stats(source)->incomplete, "killed");
	cr_assert_str_eq(header_event(source_header(source), 0)->name, "cpu-clock:special");
	cr_assert_str_eq(source_header(source)->arch, "x86_64");
	need_program("perf");
	cr_assert_str_eq(sh_ok("perf script -F time | wc -l"), "5\n");
}

static struct writer *start_writer(struct fake_recording *fake, int zstd_level)
{
	scratch_enter();

	struct writer *writer = writer_open("perf.data", zstd_level, NULL);

	cr_assert(writer && writer_start(writer, fake->header, NULL));
	return writer;
}

Test(writer, an_old_recording_gives_way_only_on_publishing)
{
	g_autoptr(FakeRecording) fake = make_varied();

	sh_ok("echo old >perf.data");
	writer_destroy(start_writer(fake, 0));
	cr_assert_str_eq(sh_ok("ls -A; cat perf.data"), "perf.data\nold\n");

	g_autoptr(Writer) writer = start_writer(fake, 0);

	cr_assert(writer_finish(writer, NULL));
	cr_assert_str_eq(sh_ok("ls -A; cat perf.data.old; stat -c %%a perf.data"),
			 "perf.data\nperf.data.old\nold\n600\n");
}

Test(writer, a_full_disk_leaves_whole_records)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autoptr(GError) error = NULL;
	struct rlimit before;
	uint64_t written = 0;

	fake_sample(fake, .repeat = 100);

	g_autoptr(Writer) writer = start_writer(fake, 0);

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100001, before.rlim_max });
	writer_publish(writer, NULL);
	while (writer_append(writer, fake->records->data, fake->records->len, &error))
		written += 100;
	setrlimit(RLIMIT_FSIZE, &before);
	assert_contains(error->message, "free some space");
	cr_assert_not(writer_finish(writer, NULL));

	g_autoptr(Source) source = open_source("perf.data", false);

	cr_assert(written && count_samples(source) == written);
	assert_contains(source_stats(source)->incomplete, "ran out of space");
}

struct drain {
	struct writer *writer;
	const GByteArray *records;
};

static void *append_often(void *data)
{
	const struct drain *drain = data;

	for (int i = 0; i < 10; i++)
		writer_append(drain->writer, drain->records->data, drain->records->len, NULL);
	return NULL;
}

Test(writer, threads_compress_noise_side_by_side)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	GThread *threads[4];

	/* Noise does not shrink, so that a batch needs several records. */
	for (int i = 0; i < 200; i++) {
		g_autoptr(GString) stack = g_string_new(NULL);

		for (int frame = 0; frame < 100; frame++)
			g_string_append_printf(stack, " 0x%x%08x", g_rand_int(random) / 2,
					       g_rand_int(random));
		fake_sample(fake, .stack = stack->str);
	}

	g_autoptr(Writer) writer = start_writer(fake, 1);
	struct drain drain = { writer, fake->records };

	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
		threads[i] = g_thread_new("drain", append_often, &drain);
	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
		g_thread_join(threads[i]);
	cr_assert(writer_finish(writer, NULL));

	g_autoptr(Source) source = open_source("perf.data", false);

	cr_assert_eq(count_samples(source), 8000);
	need_program("perf");
	assert_contains(sh_ok("perf report --stats"), "SAMPLE events:       8000");
}
