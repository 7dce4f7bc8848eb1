/*
 * Samples a target on background threads, and writes a self-contained recording. A round ends at
 * least ten times a second, also when nothing happens.
 *
 * Unless options.include_self is set, no sample of any thread of this process is written. The
 * kernel filters the tracepoint hits of the threads that exist at recorder_create(); all other
 * samples are dropped as they are drained.
 */
#pragma once

#include "profiler/capture/stop_signals.h"
#include "profiler/capture/target.h"
#include "profiler/output/destination.h"
#include "profiler/perfdata/header.h"
#include "profiler/record/options.h"

struct recorder_stats;

struct recorder_setup {
	/* A file, put in place once the command runs. If NULL, the pipe form goes to @fd. */
	const char *path;
	/* Taken over, also on failure, and closed when the recording ends. Keep reading it. */
	int fd;
	int compression_level; /* zstd's; 0 for none */
	bool live; /* read on this machine as it is made, so user symbols need not be stored */

	/* From stop_signals_open(), and borrowed; or -1. A signal ends the recording. */
	int signal_fd;
	enum workload_output command_output;
	char *const *argv; /* lprof's own, for the header; may be NULL */

	/* struct lock_sightings, whose locks are to be named too; or NULL. Borrowed. */
	const GPtrArray *lock_sightings;

	/* If set, runs on the recorder's thread once sampling has ended, to add to the header. */
	void (*finishing)(struct header *header, void *context);
	/* If set, gives the file its name in place of @path, which is then read only at the start.
	 */
	bool (*publish)(struct destination *file, void *context, GError **error);
	/* If set, is told of each file that options.switching finishes, the last one too. */
	void (*switched)(const char *path, const struct recorder_stats *stats, void *context);
	void *context;
};

struct recorder_stats {
	uint64_t samples;
	uint64_t bytes;
	uint64_t lost;
	uint64_t throttles;
	unsigned int ring_pages;
	bool target_exited; /* which ended the recording, before its command or duration */
	int signal;	    /* the one that ended the recording, or 0 */
};

typedef struct recorder Recorder;

/**
 * Does all that can be refused: forks and holds the command, opens events, rings and output, and
 * reads the kernel's symbols. Nothing is written to a pipe yet. @target has passed target_check();
 * it and @options must outlive the result, and are the recorder's until recorder_wait() returns.
 */
struct recorder *recorder_create(const struct record_options *options, struct target *target,
				 const struct recorder_setup *setup, GError **error);
/** Stops and waits for the recording if need be, but not for the command. */
void recorder_destroy(struct recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_destroy)

/** Starts sampling, then the command, and returns at once: recorder_wait() gives any error. */
void recorder_start(struct recorder *recorder);

/** Asks for the end, and sends a running command SIGTERM. Safe in a signal handler. */
void recorder_stop(struct recorder *recorder);

/**
 * Waits until the recording is finished: at a stop or a signal, when the duration is over, or when
 * the command or the target has exited. False if it failed, which leaves the command running.
 */
bool recorder_wait(struct recorder *recorder, GError **error);

/**
 * Then waits for the command, and returns the status for lprof to exit with: the command's, or 0
 * if there is none or the recorder ended it. A further signal gives up waiting.
 */
int recorder_wait_command(struct recorder *recorder);

/** Whether the command was started and still runs in @wait_ms. Ask after recorder_wait(). */
bool recorder_command_runs(const struct recorder *recorder, int wait_ms);

/** NULL without a command. Borrowed. */
struct workload *recorder_workload(struct recorder *recorder);

/** Of all files. Final after recorder_wait(), and not to be read before. */
const struct recorder_stats *recorder_stats(const struct recorder *recorder);

/** What degraded since the last call, as sentences. Any time; the caller releases the array. */
GPtrArray *recorder_take_notes(struct recorder *recorder);
