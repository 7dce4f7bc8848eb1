/* A recorder and the reader of what it writes, for the commands that record and report at once. */
#pragma once

#include "profiler/model/recording.h"
#include "profiler/record/recorder.h"

/* Owns all of these. */
typedef struct live {
	struct recorder *recorder;
	struct recording *recording; /* from live_start() on */
	const char *path;
	int signal_fd, pipe_fd;
} Live;

/**
 * As recorder_create(), and a signal ends the recording. Of @setup, the descriptors and .live are
 * ignored. Without .path, the recording is read from a pipe as it is made, and is not kept.
 */
struct live *live_create(const struct record_options *options, struct target *target,
			 const struct recorder_setup *setup, GError **error);
void live_destroy(struct live *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Live, live_destroy)

/** Starts to record, and opens live->recording. A file is opened only once it is finished. */
bool live_start(struct live *live, const struct recording_options *reading, GError **error);

/**
 * Ends the recording, and discards what was not read. A recorder that fails leaves the reader with
 * less to say, so its error replaces one that is in @error already. False if there is either.
 * recorder_wait_command() then gives the exit status.
 */
bool live_finish(struct live *live, GError **error);

/** The notes of the recording, with those of the recorder so far. Borrowed. */
GPtrArray *live_notes(struct live *live);
