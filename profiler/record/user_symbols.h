/*
 * Finds the user functions that samples hit, on a thread of its own so that draining never waits
 * for a file. It follows the recording's processes as a reader would.
 */
#pragma once

#include "profiler/perfdata/records.h"

struct user_symbols;

/* What one draining thread has seen and not yet handed over. Starts zeroed. */
struct sightings {
	GArray *items;
	uint64_t salt;
	uint64_t seen[4096]; /* most addresses repeat, and need be told only once a round */
};

void sightings_add_sample(struct sightings *sightings, const struct sample *sample);
/** Takes any other record, which has the trailer of @event. */
void sightings_add_record(struct sightings *sightings, const struct event *event,
			  const struct perf_event_header *record);

/**
 * Records have the trailer of @event. With @long_rounds, memory is bounded by other means than the
 * end of a round.
 */
struct user_symbols *user_symbols_create(const struct event *event, bool long_rounds);
void user_symbols_destroy(struct user_symbols *symbols);

/* Any thread may call these two, and neither waits. Rounds are those of the recording. */
void user_symbols_take(struct user_symbols *symbols, struct sightings *sightings);
void user_symbols_end_round(struct user_symbols *symbols);

/**
 * Sets PRIVATE_USER_SYMBOLS and closing->files_gone, within a time limit that a signal cuts short.
 * Unless this is the @last file, a signal only asks for the end of the recording, and leaves it
 * some seconds. Returns why some functions are missing, or NULL.
 */
const char *user_symbols_finish(struct user_symbols *symbols, struct header *header, bool last);
