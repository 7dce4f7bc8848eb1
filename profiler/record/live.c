#include "profiler/record/live.h"

#include <fcntl.h>
#include <unistd.h>

#define PIPE_BYTES (1 << 20)

struct live *live_create(const struct record_options *options, struct target *target,
			 const struct recorder_setup *setup, GError **error)
{
	g_autoptr(Live) live = g_new(struct live, 1);
	struct recorder_setup completed = *setup;
	int ends[2] = { -1, -1 };

	*live = (struct live){ .path = setup->path,
			       .signal_fd = stop_signals_open(error),
			       .pipe_fd = -1 };
	if (live->signal_fd < 0)
		return NULL;
	if (!live->path) {
		if (pipe2(ends, O_CLOEXEC)) {
			fail_errno(error, "cannot make a pipe");
			return NULL;
		}
		fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
	}
	live->pipe_fd = ends[0];
	completed.fd = ends[1];
	completed.signal_fd = live->signal_fd;
	completed.live = !live->path;
	live->recorder = recorder_create(options, target, &completed, error);
	return live->recorder ? g_steal_pointer(&live) : NULL;
}

/* The pipe is closed first, so that the recorder cannot be left waiting to write. */
void live_destroy(struct live *live)
{
	g_clear_pointer(&live->recording, recording_destroy);
	if (live->pipe_fd >= 0)
		close(live->pipe_fd);
	g_clear_pointer(&live->recorder, recorder_destroy);
	if (live->signal_fd >= 0)
		stop_signals_close(live->signal_fd);
	g_free(live);
}

bool live_start(struct live *live, const struct recording_options *reading, GError **error)
{
	recorder_start(live->recorder);
	if (!live->path)
		live->recording = recording_open_fd(fcntl(live->pipe_fd, F_DUPFD_CLOEXEC, 0),
						    "the recording", reading, error);
	else if (recorder_wait(live->recorder, NULL))
		live->recording = recording_open(live->path, reading, error);
	/* Now, so that reading does not say again what the recorder has said. */
	if (live->recording)
		live_notes(live);
	return live->recording || live_finish(live, error);
}

bool live_finish(struct live *live, GError **error)
{
	GError *failure = NULL;
	char unread[4096];

	recorder_stop(live->recorder);
	while (!live->path && read(live->pipe_fd, unread, sizeof(unread)) > 0)
		;
	if (!recorder_wait(live->recorder, &failure)) {
		g_clear_error(error);
		g_propagate_error(error, failure);
	}
	return !*error;
}

GPtrArray *live_notes(struct live *live)
{
	g_autoptr(GPtrArray) taken = recorder_take_notes(live->recorder);
	GPtrArray *notes = recording_notes(live->recording);

	notes_merge(notes, taken);
	return notes;
}
