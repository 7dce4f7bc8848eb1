/* The perf.data reader. Besides surviving, it must give the same samples however it is asked. */
#include "profiler/perfdata/source.h"
#include "profiler/perfdata/tracing_data.h"
#include "profiler/tracepoint/print_format.h"
#include "tests/fuzz/fuzz.h"

static void use_sample(const struct record *record, struct sample *sample, GString *text)
{
	uint64_t value, id;

	if (!sample_parse(record, sample))
		return;
	for (unsigned int i = 0; i < sample->nr_counters; i++)
		sample_counter(sample, i, &value, &id);
	tracepoint_describe(g_string_truncate(text, 0), sample->event->format, sample->raw);
}

/* Returns a checksum of the samples, whatever their order. */
static uint64_t read_all(int fd, bool ordered)
{
	g_autoptr(Source) source =
		source_open_fd(fd, "input", &(struct source_options){ .ordered = ordered }, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct record *records;
	struct sample sample = { 0 };
	struct sideband sideband;
	uint64_t sum = 0;

	for (ssize_t count; source && (count = source_read(source, &records, NULL)) > 0;) {
		if (!record_is_sample(records)) {
			g_assert_true(count == 1);
			sideband_parse(records, &sideband);
			continue;
		}
		for (ssize_t i = 0; i < count; i++) {
			use_sample(&records[i], &sample, text);
			sum += records[i].time | 1;
		}
	}
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_assert_true(read_all(fuzz_open(data, size, false), false) ==
		      read_all(fuzz_open(data, size, false), true));
	read_all(fuzz_open(data, size, true), false);
	return 0;
}
