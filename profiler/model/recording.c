/* Opening a recording, and reading its records into samples. */
#include "profiler/model/caveats.h"
#include "profiler/model/recording_private.h"
#include "profiler/perfdata/event_kind.h"

#define PROGRESS_BYTES (8 << 20)
#define PREFETCH_BYTES 1024
/* Newer perf marks the samples that its own filter dropped. */
#define MISC_LOST_SAMPLES_FILTERED (1 << 15)

static struct source_options source_options_for(const struct recording_options *options)
{
	return (struct source_options){
		.ordered = options->ordered,
		.live = options->live,
		.read_ahead = (options->jobs ?: g_get_num_processors()) > 1,
	};
}

static struct recording *recording_create(struct source *source, const char *name,
					  const struct recording_options *options)
{
	if (!source)
		return NULL;

	struct recording *recording = g_new0(struct recording, 1);

	recording->name = g_strdup(name);
	recording->options = *options;
	recording->source = source;
	recording->notes = g_ptr_array_new_with_free_func(g_free);
	recording->event_names = g_ptr_array_new();
	recording->filtering = filter_tests_samples(&options->filter);
	recording->stats.lost_cpu = NO_CPU;

	machine_init(&recording->machine, source_header(source), &recording->options.symbols,
		     recording->notes);
	recording->namer = namer_create(&recording->machine, options->lock_func);
	recording->builder = (struct chain_builder){
		.machine = &recording->machine,
		.header = source_header(source),
		.unwind_ends = recording->stats.unwind_ends,
	};
	return recording;
}

struct recording *recording_open(const char *path, const struct recording_options *options,
				 GError **error)
{
	struct source_options reading = source_options_for(options);

	return recording_create(source_open(path, &reading, error),
				strcmp(path, "-") ? path : "standard input", options);
}

struct recording *recording_open_fd(int fd, const char *name,
				    const struct recording_options *options, GError **error)
{
	struct source_options reading = source_options_for(options);

	return recording_create(source_open_fd(fd, name, &reading, error), name, options);
}

void recording_destroy(struct recording *recording)
{
	return_addresses_deinit(&recording->returns);
	namer_destroy(recording->namer);
	chain_builder_deinit(&recording->builder);
	machine_deinit(&recording->machine);
	g_clear_pointer(&recording->deferred, deferred_destroy);
	counters_deinit(&recording->counters);
	source_destroy(recording->source);
	g_clear_error(&recording->error);
	g_ptr_array_unref(recording->event_names);
	g_ptr_array_unref(recording->notes);
	g_free(recording->name);
	g_free(recording);
}

static bool names_kernel_file(const struct recording *recording)
{
	return recording->options.symbols.kallsyms || recording->options.symbols.vmlinux;
}

/* By the first sample, the records that describe the kernel have come. */
static void start(struct recording *recording, const struct event *event)
{
	recording->started = true;
	recording_configure_tracing(recording);
	if (event->attr.exclude_kernel && !names_kernel_file(recording))
		return;

	if (!recording->options.ordered || event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		kernel_prefetch(recording->machine.kernel);
	recording->wants_returns = kernel_needs_returns(recording->machine.kernel);
	if (!recording->options.ordered)
		return;

	/* Samples in order are named as they come, and a wrong name cannot be taken back. */
	if (recording->wants_returns && source_can_reopen(recording->source))
		return_addresses_read(&recording->returns, recording->name);
	if (names_kernel_file(recording))
		recording_load_kernel(recording);
}

/* perf ends by asking each event what it lost, which counts the rings' losses once more. */
static void count_lost(struct recording *recording, const struct sideband *record)
{
	const GPtrArray *events = recording_header(recording)->events;
	bool recounts =
		events->len &&
		header_event(recording_header(recording), 0)->attr.read_format & PERF_FORMAT_LOST;

	if (record->type == PERF_RECORD_LOST || !recounts)
		recording->lost_in_rings += record->lost.count;
	else
		recording->lost_by_events += record->lost.count;
	recording->stats.lost = MAX(recording->lost_in_rings, recording->lost_by_events);
	recording->stats.lost_cpu = record->cpu;
}

static void apply_sideband(struct recording *recording, const struct record *raw)
{
	struct sideband record;

	if (!sideband_parse(raw, &record)) {
		recording->stats.malformed++;
		return;
	}

	switch (record.type) {
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record.misc & MISC_LOST_SAMPLES_FILTERED))
			count_lost(recording, &record);
		break;
	case RECORD_FINISHED_ROUND:
		recording->paused = recording->options.live;
		break;
	case PERF_RECORD_THROTTLE:
		recording->stats.throttles++;
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		if (recording->deferred)
			deferred_release(recording->deferred, record.deferred.tid, &record);
		break;
	case PERF_RECORD_EXIT:
		if (recording->deferred)
			deferred_release(recording->deferred, record.task.tid, NULL);
		break;
	}
	machine_apply(&recording->machine, &record);
	if (record.type == PERF_RECORD_KSYMBOL) {
		namer_kernel_changed(recording->namer, record.ksymbol.start, record.ksymbol.length);
		recording->stats.kernel_changes++;
	}
}

static void show_progress(struct recording *recording)
{
	const struct source_stats *stats = source_stats(recording->source);

	if (!recording->options.progress || stats->bytes_read < recording->progress_due)
		return;
	recording->progress_due = stats->bytes_read + PROGRESS_BYTES;
	recording->options.progress(stats->bytes_read, stats->bytes_total);
}

/* Takes in one run of samples, or one other record. */
static void read_more(struct recording *recording)
{
	struct recording_stats *stats = &recording->stats;
	const struct record *records;
	ssize_t count =
		recording->error ? -1 : source_read(recording->source, &records, &recording->error);

	if (count <= 0) {
		recording->ended = true;
		if (recording->deferred)
			deferred_release_all(recording->deferred);
		return;
	}
	if (!record_is_sample(records)) {
		apply_sideband(recording, records);
		return;
	}

	if (!recording->started)
		start(recording, records->event);
	if (recording->error)
		return;
	recording->next = records;
	recording->end = records + count;
	stats->first_time = stats->samples ? MIN(stats->first_time, records->time) : records->time;
	stats->last_time = MAX(stats->last_time, records[count - 1].time);
	stats->samples += count;
	show_progress(recording);
}

/* Whether a sample has been read and not yet given. It is then at @next. */
static inline bool holds_sample(struct recording *recording)
{
	if (recording->next == recording->end && recording->rest) {
		recording->next = g_steal_pointer(&recording->rest);
		recording->end = recording->rest_end;
	}
	return recording->next != recording->end;
}

/* NULL if the sample is damaged, or has to wait for its user frames. */
static inline const struct sample *parse_next(struct recording *recording)
{
	const struct record *record = recording->next++;
	struct sample *sample = &recording->parsed;

	/* What follows it in the file comes soon, and has long left the cache. */
	__builtin_prefetch((const char *)record->data + PREFETCH_BYTES);
	__builtin_prefetch((const char *)record->data + PREFETCH_BYTES + 64);
	if (G_UNLIKELY(!sample_parse(record, sample))) {
		recording->stats.malformed++;
		return NULL;
	}
	if (G_UNLIKELY(recording->wants_returns))
		recording->wants_returns = return_addresses_add(&recording->returns, sample);
	if (G_LIKELY(!sample_is_deferred(sample)))
		return sample;

	if (!recording->deferred)
		recording->deferred = deferred_create();
	deferred_hold(recording->deferred, record, sample->tid);
	return NULL;
}

static inline const struct sample *next_recorded(struct recording *recording)
{
	const struct sample *sample = NULL;

	while (!sample) {
		if (G_UNLIKELY(recording->deferred) &&
		    (sample = deferred_next(recording->deferred)))
			break;
		if (G_LIKELY(holds_sample(recording)))
			sample = parse_next(recording);
		else if (recording->ended || recording->paused)
			break;
		else
			read_more(recording);
	}
	recording->paused = false;
	return sample;
}

static inline const struct sample *next_unfiltered(struct recording *recording)
{
	for (;;) {
		if (G_UNLIKELY(recording->reading) &&
		    counters_next(&recording->counters, recording->source, recording->reading,
				  &recording->counted))
			return &recording->counted;

		const struct sample *sample = next_recorded(recording);

		recording->reading = sample && sample_reads_counters(sample) ? sample : NULL;
		if (G_LIKELY(!recording->reading))
			return sample;
	}
}

static bool passes_filter(struct recording *recording)
{
	const struct filter *filter = &recording->options.filter;

	return filter_passes_sample(filter, recording->current) &&
	       (!filter->comms || g_hash_table_contains(filter->comms, recording_comm(recording)));
}

const struct sample *recording_next(struct recording *recording)
{
	do {
		recording->current = next_unfiltered(recording);
	} while (G_UNLIKELY(recording->filtering) && recording->current &&
		 !passes_filter(recording));
	return recording->current;
}

bool recording_can_skip(const struct recording *recording, enum chain_need need)
{
	return !recording->filtering && !recording->wants_returns && !recording->deferred &&
	       !recording->reading && !recording_needs_user_frames(recording, need);
}

unsigned int recording_peek(struct recording *recording, const struct record **ret)
{
	if (!holds_sample(recording) || recording->rest)
		return 0;
	*ret = recording->next;
	return MIN(recording->end - recording->next, PEEK_MAX);
}

void recording_skip(struct recording *recording, unsigned int count, const uint16_t *except,
		    unsigned int except_count)
{
	for (unsigned int i = 0; i < except_count; i++)
		recording->left[i] = recording->next[except[i]];
	recording->rest = recording->next + count;
	recording->rest_end = recording->end;
	recording->next = recording->left;
	recording->end = recording->left + except_count;
}

bool recording_ended(const struct recording *recording)
{
	return recording->ended;
}

bool recording_finish(struct recording *recording, GError **error)
{
	const struct source_stats *source = source_stats(recording->source);
	const struct header *header = recording_header(recording);
	struct recording_stats *stats = &recording->stats;

	if (names_kernel_file(recording))
		recording_load_kernel(recording);
	if (recording->error) {
		g_propagate_error(error, g_error_copy(recording->error));
		return false;
	}

	stats->samples += source->stray_samples;
	stats->complete = !source->incomplete && (!header->identity || header->closing);
	if (header->closing)
		stats->lost = MAX(stats->lost, header->closing->lost);
	if (!stats->complete && !stats->samples)
		return fail(error,
			    "%s ends before its first sample (%s); read it again once it is whole, "
			    "or record again",
			    recording->name,
			    source->incomplete ?: "its recorder was killed, or is still running");
	caveats_note(recording, source);
	return true;
}

const char *recording_comm(struct recording *recording)
{
	const struct sample *sample = recording->current;

	return thread_comm(tasks_get(recording->machine.tasks, sample->pid, sample->tid));
}

const char *recording_cgroup(struct recording *recording)
{
	return machine_cgroup(&recording->machine, recording->current->cgroup);
}

int32_t recording_pid_of(struct recording *recording, int32_t tid)
{
	const struct thread *thread = tasks_find(recording->machine.tasks, tid);

	return thread ? thread->process->pid : NO_TASK;
}

const char *recording_event_name(struct recording *recording, const struct event *event)
{
	if (event->index >= recording->event_names->len)
		event_names_extend(recording->event_names, recording_header(recording));
	return recording->event_names->pdata[event->index];
}

const char *recording_name(const struct recording *recording)
{
	return recording->name;
}

const struct recording_options *recording_options(const struct recording *recording)
{
	return &recording->options;
}

const struct header *recording_header(const struct recording *recording)
{
	return source_header(recording->source);
}

const struct recording_stats *recording_stats(const struct recording *recording)
{
	return &recording->stats;
}

const struct source_stats *recording_source_stats(const struct recording *recording)
{
	return source_stats(recording->source);
}

GPtrArray *recording_notes(struct recording *recording)
{
	return recording->notes;
}
