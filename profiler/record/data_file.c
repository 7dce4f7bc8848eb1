#include "profiler/record/data_file.h"

#include <unistd.h>

#include "profiler/capture/tasks.h"
#include "profiler/perfdata/event_kind.h"
#include "profiler/record/describe.h"
#include "profiler/record/running/kernel_traits.h"
#include "profiler/record/running/modules.h"
#include "profiler/record/synthesize.h"

struct data_file *data_file_create(struct writer *writer)
{
	struct data_file *file = g_new0(struct data_file, 1);

	file->writer = writer;
	file->notes = g_ptr_array_new_with_free_func(g_free);
	return file;
}

void data_file_destroy(struct data_file *file)
{
	g_clear_pointer(&file->user_symbols, user_symbols_destroy);
	g_clear_pointer(&file->locks, lock_namer_destroy);
	writer_destroy(file->writer);
	header_destroy(file->header);
	kernel_symbols_clear(&file->kernel);
	g_ptr_array_unref(file->notes);
	g_free(file);
}

void data_file_describe(struct data_file *file, const struct file_origin *origin)
{
	const struct record_options *options = origin->options;
	struct header *header = header_create();

	describe_machine(header);
	describe_events(header, origin->specs, origin->capture);
	if (origin->argv)
		header->command_line = g_strjoinv(" ", (char **)origin->argv);
	header->identity->depth = options->depth;
	header->identity->lock_reserve = options->lock_reserve + origin->extra_reserve;
	header->identity->wrappers = options->depth ? lock_wrappers_now() : NULL;
	header->identity->pmu_has_nmi = kernel_pmu_has_nmi(file->kernel.kallsyms, header->arch);
	header->identity->aggregate_ns = options->aggregate_ns;
	header->identity->labels = g_strdup(options->labels);
	if (origin->target->command)
		header->identity->command = g_strjoinv(" ", (char **)origin->target->command);
	header->identity->ring_pages = origin->capture->ring_pages;
	header->payloads[PRIVATE_KERNEL_SYMBOLS] = g_steal_pointer(&file->kernel.encoded);

	file->origin = origin;
	file->header = header;
	file->trim = (struct trim){ options->depth, file->kernel.ranges, options->lock_func };
	/* Falling back to the timer has a note of its own. */
	for (unsigned int i = 0; i < header->events->len; i++) {
		if (options->events->len || !event_is_timer(header_event(header, i)))
			event_note_irqs_off(header, header_event(header, i),
					    header_event(header, i)->name, file->notes);
	}
	if (!origin->live)
		file->user_symbols =
			user_symbols_create(header_event(header, 0), options->overwrite);
	if (file->kernel.kallsyms && (options->call_graph || origin->lock_sightings))
		file->locks = lock_namer_create(&(struct lock_namer_setup){
			.symbols = { file->kernel.kallsyms, file->kernel.ranges },
			.holders = options->holders,
			.late = options->overwrite,
			.news = writer_is_pipe(file->writer) ? file->writer : NULL,
			.summed = origin->lock_sightings,
		});
	header->identity->holders = file->locks && lock_namer_finds_holders(file->locks);
}

static void add_processes(struct data_file *file, struct synthesizer *synthesizer,
			  const GArray *started)
{
	bool command = target_kind(file->origin->target) == TARGET_COMMAND;
	g_autoptr(GError) cause = NULL;

	if (command && !started)
		return;
	if (!task_ids_check(&cause)) {
		note_add(file->notes, "processes that are running already will have no names: %s",
			 cause->message);
	} else if (file->origin->capture->tracks_all_tasks) {
		synthesize_all_processes(synthesizer,
					 file->origin->options->include_self ? NO_TASK : getpid());
	} else {
		g_autoptr(GArray) tasks = command ? g_array_new(false, false, sizeof(struct task))
						  : target_tasks(file->origin->target);

		if (started)
			g_array_append_vals(tasks, started->data, started->len);
		synthesize_processes_of(synthesizer, tasks);
	}
}

bool data_file_add_sideband(struct data_file *file, const GByteArray *records, GError **error)
{
	g_autofree struct sightings *sightings = g_new0(struct sightings, 1);

	for (size_t at = 0; file->user_symbols && at < records->len;) {
		const struct perf_event_header *record = (void *)(records->data + at);

		sightings_add_record(sightings, header_event(file->header, 0), record);
		at += record->size;
	}
	if (file->user_symbols)
		user_symbols_take(file->user_symbols, sightings);
	return !records->len || writer_append(file->writer, records->data, records->len, error);
}

static bool write_synthesized(struct data_file *file, const GArray *started, GError **error)
{
	g_autoptr(GByteArray) records = g_byte_array_new();
	struct synthesizer synthesizer = { records, header_event(file->header, 0) };

	if (file->kernel.kallsyms)
		synthesize_kernel(&synthesizer, file->kernel.kallsyms);
	add_processes(file, &synthesizer, started);
	if (file->origin->options->all_cgroups)
		synthesize_cgroups(&synthesizer);
	synthesizer_clear(&synthesizer);
	return data_file_add_sideband(file, records, error);
}

bool data_file_begin(struct data_file *file, const GArray *started, GError **error)
{
	return writer_start(file->writer, file->header, error) &&
	       write_synthesized(file, started, error);
}

/* The draining threads meet a failure to write too, and report it. */
static void append_and_empty(struct data_file *file, GByteArray *records)
{
	if (records->len)
		writer_append(file->writer, records->data, records->len, NULL);
	g_byte_array_set_size(records, 0);
}

void data_file_renew_processes(struct data_file *file, uint64_t time)
{
	g_autoptr(GByteArray) records = g_byte_array_new();
	struct synthesizer synthesizer = { records, header_event(file->header, 0), time };

	add_processes(file, &synthesizer, NULL);
	synthesizer_clear(&synthesizer);
	data_file_add_sideband(file, records, NULL);
}

/* A removal is written at once, since reading a new module's symbols takes a while. */
void data_file_follow_modules(struct data_file *file)
{
	if (!file->kernel.kallsyms)
		return;

	g_autoptr(GArray) before = file->kernel.modules;
	g_autoptr(GByteArray) records = g_byte_array_new();
	const struct event *event = header_event(file->header, 0);

	file->kernel.modules = modules_list();
	modules_add_removed(records, event, before, file->kernel.modules);
	append_and_empty(file, records);
	modules_add_loaded(records, event, before, file->kernel.modules);
	append_and_empty(file, records);
}

void data_file_complete(struct data_file *file, bool last)
{
	file->header->closing->end_time = g_get_real_time() / G_USEC_PER_SEC;
	if (file->locks)
		lock_namer_finish(file->locks, file->header, file->notes);
	const char *gap = file->user_symbols
				  ? user_symbols_finish(file->user_symbols, file->header, last)
				  : NULL;

	if (gap)
		note_add(file->notes,
			 "%s, so not every user function has its name stored; keep the binaries "
			 "for the report",
			 gap);
	closing_note_symbols(file->header->closing, file->notes);
}
