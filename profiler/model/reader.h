/* Turns a source's records into samples, and applies the other records to the machine. */
#pragma once

#include "profiler/model/counters.h"
#include "profiler/model/deferred.h"
#include "profiler/model/stats.h"
#include "profiler/model/tracer.h"

struct sample_reader {
	struct source *source;
	const char *name;      /* borrowed */
	struct tracer *tracer; /* borrowed, with its machine and options */
	struct recording_stats stats;
	GArray *periods; /* uint64_t, by event; empty without filter.weighs_all */
	GError *error;

	/* Samples that were read and not yet given. */
	const struct record *next, *end;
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

/** Shows the next samples, to be counted from their bytes. 0 if it is the turn of reader_next(). */
unsigned int reader_peek(struct sample_reader *reader, const struct record **ret);
/** Passes over the first @count of them. */
void reader_skip(struct sample_reader *reader, unsigned int count);

/** Completes the statistics. Fails if reading did, or ended before the first sample. */
bool reader_finish(struct sample_reader *reader, GError **error);
