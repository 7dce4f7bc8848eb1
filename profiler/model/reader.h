/* Turns a source's records into samples, and applies the other records to the machine. */
#pragma once

#include "profiler/model/counters.h"
#include "profiler/model/deferred.h"
#include "profiler/model/stats.h"
#include "profiler/model/tracer.h"

#define PEEK_MAX 512

struct sample_reader {
	struct source *source;
	const char *name;      /* borrowed */
	struct tracer *tracer; /* borrowed, with its machine and options */
	struct recording_stats stats;
	GArray *periods; /* uint64_t, by event; empty without filter.weighs_all */
	GError *error;

	/* Samples that were read and not yet given. */
	const struct record *next, *end;
	/* Those that reader_skip() left come first, while the rest wait. */
	struct record left[PEEK_MAX];
	const struct record *rest, *rest_end;
	struct sample parsed, counted;
	const struct sample *reading; /* whose counters are being given */
	struct counters counters;
	struct deferred *deferred; /* NULL until a sample waits */
	bool started, ended, paused, filtering;
	bool aggregated; /* a sample's weight is its count */

	uint64_t lost_in_rings, lost_by_events;
	uint64_t progress_due;
};

/** Takes over @source. */
void reader_init(struct sample_reader *reader, struct source *source, const char *name,
		 struct tracer *tracer);
void reader_deinit(struct sample_reader *reader);

/** As recording_next(). */
const struct sample *reader_next(struct sample_reader *reader);

/** Whether samples may now be counted from their bytes alone, by the two functions below. */
bool reader_can_skip(const struct sample_reader *reader, enum chain_need need);
/** Shows up to PEEK_MAX of the next samples. 0 if it is the turn of reader_next(). */
unsigned int reader_peek(struct sample_reader *reader, const struct record **ret);
/** Passes over the @count samples just shown, but for those at the indexes in @except. */
void reader_skip(struct sample_reader *reader, unsigned int count, const uint16_t *except,
		 unsigned int except_count);

/** Completes the statistics. Fails if reading did, or ended before the first sample. */
bool reader_finish(struct sample_reader *reader, GError **error);
