#include "profiler/model/reader.h"

#include "profiler/model/namer.h"

#define PROGRESS_BYTES (8 << 20)
#define PREFETCH_BYTES 1024
/* More than any interval can count, and few enough that a damaged file's sums do not wrap. */
#define COUNT_MAX (UINT64_C(1) << 40)
/* Newer perf marks the samples that its own filter dropped. */
#define MISC_LOST_SAMPLES_FILTERED (1 << 15)

void reader_init(struct sample_reader *reader, struct source *source, const char *name,
		 struct tracer *tracer)
{
	*reader = (struct sample_reader){
		.source = source,
		.name = name,
		.tracer = tracer,
		.stats.lost_cpu = NO_CPU,
		.periods = g_array_new(false, true, sizeof(uint64_t)),
		.filtering = filter_tests_samples(&tracer->options->filter),
	};
}

void reader_deinit(struct sample_reader *reader)
{
	g_clear_pointer(&reader->deferred, deferred_destroy);
	g_array_unref(reader->periods);
	counters_deinit(&reader->counters);
	source_destroy(reader->source);
	g_clear_error(&reader->error);
}

/* perf ends by asking each event what it lost, which counts the rings' losses once more. */
static void count_lost(struct sample_reader *reader, const struct sideband *record)
{
	const struct header *header = source_header(reader->source);
	bool recounts =
		header->events->len && header_event(header, 0)->attr.read_format & PERF_FORMAT_LOST;

	if (record->type == PERF_RECORD_LOST || !recounts)
		reader->lost_in_rings += record->lost.count;
	else
		reader->lost_by_events += record->lost.count;
	reader->stats.lost = MAX(reader->lost_in_rings, reader->lost_by_events);
	reader->stats.lost_cpu = record->cpu;
}

static void apply_sideband(struct sample_reader *reader, const struct record *raw)
{
	struct sideband record;

	if (!sideband_parse(raw, &record)) {
		reader->stats.malformed++;
		return;
	}

	switch (record.type) {
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record.misc & MISC_LOST_SAMPLES_FILTERED))
			count_lost(reader, &record);
		break;
	case RECORD_FINISHED_ROUND:
		reader->paused = reader->tracer->options->live;
		break;
	case PERF_RECORD_THROTTLE:
		reader->stats.throttles++;
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		if (reader->deferred)
			deferred_release(reader->deferred, record.deferred.tid, &record);
		break;
	case PERF_RECORD_EXIT:
		if (reader->deferred)
			deferred_release(reader->deferred, record.task.tid, NULL);
		break;
	}
	machine_apply(reader->tracer->machine, &record);
	if (record.type == PERF_RECORD_KSYMBOL) {
		namer_kernel_changed(reader->tracer->namer, record.ksymbol.start,
				     record.ksymbol.length);
		reader->stats.kernel_changes++;
	}
}

static void show_progress(struct sample_reader *reader)
{
	const struct source_stats *stats = source_stats(reader->source);
	const struct recording_options *options = reader->tracer->options;

	if (!options->progress || stats->bytes_read < reader->progress_due)
		return;
	reader->progress_due = stats->bytes_read + PROGRESS_BYTES;
	options->progress(stats->bytes_read, stats->bytes_total);
}

static const GError *failure(const struct sample_reader *reader)
{
	return reader->error ?: reader->tracer->error;
}

/* Takes in one run of samples, or one other record. */
static void read_more(struct sample_reader *reader)
{
	struct recording_stats *stats = &reader->stats;
	const struct record *records;
	ssize_t count =
		failure(reader) ? -1 : source_read(reader->source, &records, &reader->error);

	if (count <= 0) {
		reader->ended = true;
		if (reader->deferred)
			deferred_release_all(reader->deferred);
		return;
	}
	if (!record_is_sample(records)) {
		apply_sideband(reader, records);
		return;
	}

	if (!reader->started)
		tracer_start(reader->tracer, records->event,
			     source_can_reopen(reader->source) ? reader->name : NULL);
	reader->started = true;
	reader->aggregated = header_aggregate_ns(source_header(reader->source));
	if (failure(reader))
		return;
	reader->next = records;
	reader->end = records + count;
	stats->first_time = stats->samples ? MIN(stats->first_time, records->time) : records->time;
	stats->last_time = MAX(stats->last_time, records[count - 1].time);
	stats->samples += count;
	show_progress(reader);
}

/* NULL if the sample is damaged, or has to wait for its user frames. */
static inline const struct sample *parse_next(struct sample_reader *reader)
{
	const struct record *record = reader->next++;
	struct sample *sample = &reader->parsed;

	/* What follows it in the file comes soon, and has long left the cache. */
	__builtin_prefetch((const char *)record->data + PREFETCH_BYTES);
	__builtin_prefetch((const char *)record->data + PREFETCH_BYTES + 64);
	if (G_UNLIKELY(!sample_parse(record, sample))) {
		reader->stats.malformed++;
		return NULL;
	}
	if (G_UNLIKELY(reader->aggregated)) {
		sample->count = CLAMP(sample->weight, 1, COUNT_MAX);
		reader->stats.samples += sample->count - 1;
	}
	if (G_UNLIKELY(reader->tracer->wants_returns))
		reader->tracer->wants_returns =
			return_addresses_add(&reader->tracer->returns, sample);
	if (G_LIKELY(!sample_is_deferred(sample)))
		return sample;

	if (!reader->deferred)
		reader->deferred = deferred_create();
	deferred_hold(reader->deferred, record, sample->tid);
	return NULL;
}

static inline const struct sample *next_recorded(struct sample_reader *reader)
{
	const struct sample *sample = NULL;

	while (!sample) {
		if (G_UNLIKELY(reader->deferred) && (sample = deferred_next(reader->deferred)))
			break;
		if (G_LIKELY(reader->next != reader->end))
			sample = parse_next(reader);
		else if (reader->ended || reader->paused)
			break;
		else
			read_more(reader);
	}
	reader->paused = false;
	return sample;
}

static inline const struct sample *next_unfiltered(struct sample_reader *reader)
{
	for (;;) {
		if (G_UNLIKELY(reader->reading) && counters_next(&reader->counters, reader->source,
								 reader->reading, &reader->counted))
			return &reader->counted;

		const struct sample *sample = next_recorded(reader);

		reader->reading = sample && sample_reads_counters(sample) ? sample : NULL;
		if (G_LIKELY(!reader->reading))
			return sample;
	}
}

static bool passes_filter(struct sample_reader *reader, const struct sample *sample)
{
	const struct filter *filter = &reader->tracer->options->filter;

	if (filter->weighs_all) {
		g_array_set_size(reader->periods,
				 MAX(reader->periods->len, sample->event->index + 1));
		g_array_index(reader->periods, uint64_t, sample->event->index) += sample->period;
	}
	return filter_passes_sample(filter, sample) &&
	       (!filter->comms ||
		g_hash_table_contains(filter->comms,
				      machine_comm(reader->tracer->machine, sample)));
}

const struct sample *reader_next(struct sample_reader *reader)
{
	const struct sample *sample;

	do {
		sample = next_unfiltered(reader);
	} while (G_UNLIKELY(reader->filtering) && sample && !passes_filter(reader, sample));
	return sample;
}

unsigned int reader_peek(struct sample_reader *reader, const struct record **ret)
{
	if (reader->filtering || reader->deferred || reader->reading)
		return 0;
	while (reader->next == reader->end && !reader->ended && !reader->paused)
		read_more(reader);
	*ret = reader->next;
	return reader->aggregated || reader->tracer->wants_returns ? 0 : reader->end - reader->next;
}

void reader_skip(struct sample_reader *reader, unsigned int count)
{
	reader->next += count;
}

bool reader_finish(struct sample_reader *reader, GError **error)
{
	const struct source_stats *source = source_stats(reader->source);
	const struct header *header = source_header(reader->source);
	struct recording_stats *stats = &reader->stats;

	if (failure(reader)) {
		g_propagate_error(error, g_error_copy(failure(reader)));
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
			    reader->name,
			    source->incomplete ?: "its recorder was killed, or is still running");
	return true;
}
