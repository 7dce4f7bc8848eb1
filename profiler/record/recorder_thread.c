/* A recording from its start to its end. */
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "profiler/record/recorder_private.h"

#define CHECK_MS 100 /* for the target's exit, and for modules */
#define NEVER G_MAXINT64

static void take_notes(struct recorder *recorder, const struct data_file *file)
{
	for (unsigned int i = 0; i < file->notes->len; i++)
		recorder_note(recorder, file->notes->pdata[i]);
}

static bool enable(struct recorder *recorder, GError **error)
{
	recorder->enabled_us = g_get_monotonic_time();
	return capture_enable(recorder->capture, error);
}

/* Tracking starts before /proc is read, so that no change falls in between. */
static bool begin(struct recorder *recorder, GError **error)
{
	if (!capture_track(recorder->capture, error) || !data_file_begin(recorder->file, error))
		return false;
	take_notes(recorder, recorder->file);
	drain_start(recorder->drain);
	if (!recorder->options->delay_ns && !enable(recorder, error))
		return false;
	if (recorder->workload && !workload_release(recorder->workload, error))
		return false;
	recorder->released = recorder->workload;
	if (recorder->setup.publish)
		return recorder->setup.publish(writer_output(recorder->file->writer),
					       recorder->setup.context, error);
	return writer_publish(recorder->file->writer, error);
}

enum ending {
	ENDING_DEADLINE,
	ENDING_ASKED, /* by recorder_stop(), a failure or the target's exit */
	ENDING_COMMAND_OR_SIGNAL,
};

static enum ending wait_until(struct recorder *recorder, gint64 deadline_us)
{
	struct pollfd fds[] = {
		{ recorder->setup.signal_fd, POLLIN },
		{ recorder->workload ? recorder->workload->exit_fd : -1, POLLIN },
		{ recorder->stop_fd, POLLIN },
	};

	for (gint64 left_us; (left_us = deadline_us - g_get_monotonic_time()) > 0;) {
		poll(fds, G_N_ELEMENTS(fds), MIN(left_us / 1000 + 1, CHECK_MS));
		data_file_follow_modules(recorder->file);
		if (fds[0].revents)
			recorder->stats.signal = stop_signals_read(fds[0].fd, recorder->workload);
		if (recorder->stats.signal || fds[1].revents)
			return ENDING_COMMAND_OR_SIGNAL;
		recorder->stats.target_exited = target_exited(recorder->target) &&
						!capture_follows_tasks(recorder->capture);
		if (fds[2].revents || recorder->stats.target_exited)
			return ENDING_ASKED;
	}
	return ENDING_DEADLINE;
}

static bool sample(struct recorder *recorder, enum ending *ret, GError **error)
{
	const struct record_options *options = recorder->options;

	if (options->delay_ns) {
		*ret = wait_until(recorder, g_get_monotonic_time() + options->delay_ns / 1000);
		if (*ret != ENDING_DEADLINE) {
			recorder_note(recorder, "the recording ended before --delay was over");
			return true;
		}
		if (!enable(recorder, error))
			return false;
	}
	*ret = wait_until(recorder, options->duration_ns
					    ? recorder->enabled_us + options->duration_ns / 1000
					    : NEVER);
	return true;
}

static bool stop_sampling(struct recorder *recorder, GError **error)
{
	struct closing *closing = g_new0(struct closing, 1);
	struct drain_counts counts;

	capture_disable(recorder->capture);
	if (recorder->enabled_us)
		closing->duration_ns = (g_get_monotonic_time() - recorder->enabled_us) * 1000;

	bool ok = drain_finish(recorder->drain, &counts, error);

	/* No LOST record tells of the losses at the very end. */
	closing->lost = MAX(counts.lost, capture_lost(recorder->capture));
	recorder->file->header->closing = closing;
	recorder->stats.samples = counts.samples;
	recorder->stats.throttles = counts.throttles;
	recorder->stats.lost = closing->lost;
	return ok;
}

static bool finish_file(struct recorder *recorder, GError **error)
{
	struct data_file *file = recorder->file;

	if (recorder->capture->tree && task_tree_overflowed(recorder->capture->tree))
		recorder_note(recorder,
			      "forks came too fast to follow, so some tasks may be missing");
	data_file_complete(file);
	take_notes(recorder, file);
	if (recorder->setup.finishing)
		recorder->setup.finishing(file->header, recorder->setup.context);
	return writer_finish(file->writer, error);
}

static bool record(struct recorder *recorder, GError **error)
{
	enum ending ending = ENDING_ASKED;
	bool ok = begin(recorder, error) && sample(recorder, &ending, error);

	if (!stop_sampling(recorder, ok ? error : NULL) || !ok)
		return false;
	if (recorder->workload && ending != ENDING_COMMAND_OR_SIGNAL) {
		workload_signal(recorder->workload, SIGTERM);
		recorder->ended_command = true;
	}
	return finish_file(recorder, error);
}

void *recorder_run(void *data)
{
	struct recorder *recorder = data;
	eventfd_t ignored;

	TEMP_FAILURE_RETRY(eventfd_read(recorder->start_fd, &ignored));
	if (recorder->started)
		record(recorder, &recorder->error);
	/* A reader of the pipe waits for its end, also after a failure. */
	g_clear_pointer(&recorder->drain, drain_destroy);
	recorder->stats.bytes = writer_size(recorder->file->writer);
	g_clear_pointer(&recorder->file->writer, writer_destroy);
	return NULL;
}
