/* What recorder.c, which sets a recorder up, shares with its thread in recorder_thread.c. */
#pragma once

#include "profiler/record/aggregate.h"
#include "profiler/record/drain.h"
#include "profiler/record/recorder.h"
#include "profiler/record/rotation.h"
#include "profiler/record/watchdog.h"

struct recorder {
	const struct record_options *options;
	struct target *target;
	struct recorder_setup setup;

	struct workload *workload;
	struct tracefs *tracefs;
	GPtrArray *specs;
	struct capture *capture;
	struct event_counter *counter; /* with --aggregate */
	struct rotation rotation;
	struct file_origin origin;
	struct data_file *file;
	struct drain *drain;

	struct watchdog *watchdog;
	GThread *thread;
	int start_fd, stop_fd; /* eventfds */
	int user_signal_fd;    /* for SIGUSR2, or -1 */
	int pass_ms;	       /* how often its threads look for work */
	bool started;
	bool released;	    /* the command */
	bool ended_command; /* with a SIGTERM of the recorder's own */
	gint64 enabled_us;  /* 0 during the delay */
	gint64 file_start_us;
	uint64_t file_start_bytes; /* of its symbols and processes */
	struct recorder_stats stats;
	GError *error;

	GMutex notes_lock;
	GPtrArray *notes;
};

/** For recorder_take_notes(). Any thread may call it. */
void recorder_note(struct recorder *recorder, const char *text);

/** The thread's function. It waits for recorder_start(). */
void *recorder_run(void *data);
