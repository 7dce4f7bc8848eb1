/* A recording's whole way: through the model, to a report, a script and the exports. */
#include "profiler/export/ctf_events.h"
#include "profiler/export/folded.h"
#include "profiler/export/pprof.h"
#include "profiler/export/script.h"
#include "profiler/report/print.h"
#include "tests/fuzz/fuzz.h"

/* For inputs without kernel symbols: reading the running kernel's would take all the time. */
static const char *small_kallsyms(void)
{
	static char *path;

	if (!path)
		path = g_strdup_printf("/proc/self/fd/%d", fuzz_open((const uint8_t *)FUZZ_KALLSYMS,
								     strlen(FUZZ_KALLSYMS), false));
	return path;
}

static struct recording *open_recording(const uint8_t *data, size_t size, bool ordered)
{
	g_autoptr(Source) source = source_open_fd(fuzz_open(data, size, false), "input",
						  &(struct source_options){ 0 }, NULL);

	if (!source)
		return NULL;

	const struct recording_options options = {
		/* An input may name any file of this machine. */
		.symbols.symfs = "/dev/null",
		.symbols.kallsyms = source_header(source)->payloads[PRIVATE_KERNEL_SYMBOLS]
					    ? NULL
					    : small_kallsyms(),
		.symbols.force = true,
		.locks.parent = size % 3,
		.ordered = ordered,
		.jobs = 1,
	};

	return recording_open_fd(fuzz_open(data, size, false), "input", &options, NULL);
}

static void export(const struct profile *profile, FILE *out)
{
	g_autoptr(Folded) folded = folded_create(false);
	g_autoptr(Pprof) pprof = pprof_create();
	struct profile_entry entry;
	bool any = false;

	pprof_begin(pprof, profile_recording(profile));
	for (size_t position = 0; profile_next(profile, &position, &entry); any = true) {
		folded_add(folded, &entry);
		pprof_add(pprof, &entry);
	}
	folded_write(folded, out);
	if (any)
		pprof_write(pprof, out);
}

static void report(struct recording *recording, FILE *out)
{
	struct report_options options = { .locks = recording_options(recording)->locks,
					  .graph = GRAPH_CALLERS };

	sort_order_parse("comm,pid,cpu,node,cgroup,dso,symbol,lock", &options.sort, NULL);

	struct profile_options needs = report_needs(&options);
	g_autoptr(Profile) profile = profile_read(recording, &needs, NULL);
	g_autoptr(Report) summary = report_create(&options);

	if (!profile)
		return;
	report_add(summary, profile);
	report_finish(summary);
	report_print(summary, &(struct report_view){ 0 }, out);
	json_print(out, report_json(summary, NULL));
	export(profile, out);
}

static void encode_ctf(struct recording *recording)
{
	const struct frame frame = { .symbol = UNKNOWN_NAME };
	g_autoptr(GString) out = g_string_new(NULL);

	for (const struct sample *sample; (sample = recording_next(recording));) {
		const struct event *event = sample->event;

		ctf_declare_event(g_string_truncate(out, 0), event, event->name, event->format);
		ctf_put_fields(out, sample, event->format, recording_comm(recording, sample),
			       &frame);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Recording) counted = open_recording(data, size, false);

	if (!counted)
		return 0;

	g_autoptr(Recording) printed = open_recording(data, size, true);
	g_autoptr(Recording) converted = open_recording(data, size, true);
	FILE *out = fopen("/dev/null", "we");

	report(counted, out);
	script_print(printed, &(struct script_options){ .header = true }, out);
	encode_ctf(converted);
	fclose(out);
	return 0;
}
