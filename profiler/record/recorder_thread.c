/* A recording from its start to its end. */
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "profiler/record/recorder_private.h"

#define CHECK_MS 100 /* for the target's exit, modules and CPUs */
/* A live reader waits for the end of a round, and must answer keys meanwhile. */
#define LIVE_FLUSH_US 100000
#define NEVER G_MAXINT64

static void take_notes(struct recorder *recorder, const struct data_file *file)
{
	for (unsigned int i = 0; i < file->notes->len; i++)
		recorder_note(recorder, file->notes->pdata[i]);
}

static bool enable(struct recorder *recorder, GError **error)
{
	recorder->file_start_us = recorder->enabled_us = g_get_monotonic_time();
	return capture_enable(recorder->capture, error) &&
	       (!recorder->counter || event_counter_enable(recorder->counter, error));
}

/* Tracking starts before /proc is read, so that no change falls in between. */
static bool begin(struct recorder *recorder, GError **error)
{
	if (!capture_track(recorder->capture, error) ||
	    !data_file_begin(recorder->file, NULL, error))
		return false;
	take_notes(recorder, recorder->file);
	recorder->file_start_bytes = writer_size(recorder->file->writer);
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

static bool add_cpu(int cpu, void *context)
{
	struct recorder *recorder = context;
	g_autoptr(GError) error = NULL;

	if (!capture_add_cpu(recorder->capture, cpu, &error) && errno == ENODEV)
		return false;
	if (!error && recorder->counter)
		event_counter_add_cpu(recorder->counter, cpu, &error);

	g_autofree char *note =
		error ? g_strdup_printf("CPU %d came online and is not sampled: %s", cpu,
					error->message)
		      : g_strdup_printf("CPU %d came online, and its first moments may be missing",
					cpu);

	if (target_has_cpu(recorder->target, cpu))
		recorder_note(recorder, note);
	return true;
}

/* Until its events are open, nothing tells of the programs that start on a CPU. */
static void follow_cpus(struct recorder *recorder)
{
	if (hotplug_check(recorder->capture->hotplug, add_cpu, recorder) &&
	    recorder->capture->tracks_all_tasks)
		data_file_renew_processes(recorder->file, drain_time(recorder->drain));
}

enum ending {
	ENDING_DEADLINE,
	ENDING_USER_SIGNAL, /* SIGUSR2, after which the recording goes on */
	ENDING_ASKED,	    /* by recorder_stop(), a failure or the target's exit */
	ENDING_COMMAND_OR_SIGNAL,
};

static enum ending wait_until(struct recorder *recorder, gint64 deadline_us)
{
	struct pollfd fds[] = {
		{ recorder->setup.signal_fd, POLLIN },
		{ recorder->workload ? recorder->workload->exit_fd : -1, POLLIN },
		{ recorder->stop_fd, POLLIN },
		{ recorder->enabled_us ? recorder->user_signal_fd : -1, POLLIN },
	};
	struct signalfd_siginfo ignored;
	gint64 left_us = deadline_us - g_get_monotonic_time();

	/* Even past the deadline, or work that is always overdue would keep signals waiting. */
	do {
		poll(fds, G_N_ELEMENTS(fds),
		     CLAMP(left_us / 1000 + 1, 0, MAX(CHECK_MS, recorder->pass_ms)));
		data_file_follow_modules(recorder->file);
		follow_cpus(recorder);
		if (fds[0].revents)
			recorder->stats.signal = stop_signals_read(fds[0].fd, recorder->workload);
		if (recorder->stats.signal || fds[1].revents)
			return ENDING_COMMAND_OR_SIGNAL;
		recorder->stats.target_exited = target_exited(recorder->target) &&
						!capture_follows_tasks(recorder->capture);
		if (fds[2].revents || recorder->stats.target_exited)
			return ENDING_ASKED;
		if (fds[3].revents && read(fds[3].fd, &ignored, sizeof(ignored)) > 0)
			return ENDING_USER_SIGNAL;
	} while ((left_us = deadline_us - g_get_monotonic_time()) > 0);
	return ENDING_DEADLINE;
}

/* Writes the samples that wait in the kernel: its counts, or the newest in overwritten rings. */
static bool flush(struct recorder *recorder, GError **error)
{
	g_autoptr(GByteArray) counted = recorder->counter ? g_byte_array_new() : NULL;

	if (counted && !aggregate_collect(recorder->counter, recorder->file, counted, error))
		return false;
	if (counted || recorder->options->overwrite)
		drain_flush(recorder->drain, counted);
	return true;
}

/* Ends the time of @file, and returns its figures but for its size. */
static struct recorder_stats close_period(struct recorder *recorder, struct data_file *file,
					  const struct drain_counts *counts, gint64 end_us)
{
	struct closing *closing = g_new0(struct closing, 1);

	closing->lost = counts->lost;
	closing->overwritten = counts->overwritten;
	if (recorder->enabled_us)
		closing->duration_ns = (end_us - recorder->file_start_us) * 1000;
	file->header->closing = closing;
	recorder->file_start_us = end_us;
	recorder->stats.samples += counts->samples;
	recorder->stats.throttles += counts->throttles;
	recorder->stats.lost += counts->lost;
	return (struct recorder_stats){ counts->samples, 0, counts->lost, counts->throttles,
					recorder->stats.ring_pages };
}

static bool finish_file(struct recorder *recorder, struct data_file *file,
			struct recorder_stats stats, GError **error)
{
	const struct recorder_setup *setup = &recorder->setup;

	if (recorder->capture->tree && task_tree_overflowed(recorder->capture->tree))
		recorder_note(recorder,
			      "forks came too fast to follow, so some tasks may be missing");
	data_file_complete(file, file == recorder->file);
	take_notes(recorder, file);
	if (setup->finishing)
		setup->finishing(file->header, setup->context);
	if (!writer_finish(file->writer, error))
		return false;
	stats.bytes = writer_size(file->writer);
	recorder->stats.bytes += stats.bytes;
	if (!recorder->options->switching.enabled)
		return true;

	g_autofree char *path =
		rotation_keep(&recorder->rotation, writer_output(file->writer), error);

	if (path && setup->switched)
		setup->switched(path, &stats, setup->context);
	return path;
}

static struct data_file *begin_next_file(struct recorder *recorder, GError **error)
{
	struct writer *writer =
		writer_open_file(recorder->setup.path, recorder->setup.compression_level, error);
	g_autoptr(DataFile) next = writer ? data_file_create(writer) : NULL;

	if (!next)
		return NULL;
	kernel_symbols_renew(&next->kernel, &recorder->file->kernel);
	data_file_describe(next, &recorder->origin);

	g_autoptr(GArray) started = drain_overlap(recorder->drain);

	if (!data_file_begin(next, started, error))
		return NULL;
	recorder->file_start_bytes = writer_size(writer);
	return g_steal_pointer(&next);
}

/* Sampling never stops: each sample goes to the old file or to the new. */
static bool switch_file(struct recorder *recorder, GError **error)
{
	g_autoptr(DataFile) next = begin_next_file(recorder, error);
	struct drain_counts counts;

	if (!next || !flush(recorder, error))
		return false;

	g_autoptr(DataFile) old = recorder->file;
	gint64 now_us = g_get_monotonic_time();

	recorder->file = g_steal_pointer(&next);
	return drain_switch(recorder->drain, recorder->file, &counts, error) &&
	       finish_file(recorder, old, close_period(recorder, old, &counts, now_us), error) &&
	       writer_publish(recorder->file->writer, error);
}

static gint64 after(gint64 start_us, uint64_t ns)
{
	return ns ? start_us + (gint64)(ns / 1000) : NEVER;
}

static bool file_is_full(const struct recorder *recorder)
{
	uint64_t limit = recorder->options->switching.bytes;

	return limit && writer_size(recorder->file->writer) - recorder->file_start_bytes >= limit;
}

/* Keeps the pace of @due_us, unless the work has fallen behind it. */
static gint64 next_turn(gint64 due_us, uint64_t every_ns)
{
	gint64 now_us = g_get_monotonic_time();

	return after(after(due_us, every_ns) > now_us ? due_us : now_us, every_ns);
}

static bool run_until_end(struct recorder *recorder, enum ending *ret, GError **error)
{
	const struct record_options *options = recorder->options;
	const struct switch_options *switching = &options->switching;
	uint64_t flush_ns = recorder->setup.live ? MIN(options->aggregate_ns, LIVE_FLUSH_US * 1000)
						 : options->aggregate_ns;
	gint64 end_us = after(recorder->enabled_us, options->duration_ns);
	gint64 flush_us = after(recorder->enabled_us, flush_ns);
	gint64 switch_us = after(recorder->enabled_us, switching->time_ns);

	for (bool ok = true; ok;) {
		gint64 size_us = switching->bytes
					 ? g_get_monotonic_time() + (gint64)recorder->pass_ms * 1000
					 : NEVER;

		*ret = wait_until(recorder, MIN(MIN(end_us, size_us), MIN(flush_us, switch_us)));

		gint64 now_us = g_get_monotonic_time();
		bool asked = *ret == ENDING_USER_SIGNAL;

		if ((!asked && *ret != ENDING_DEADLINE) || now_us >= end_us)
			return true;
		if (switching->enabled &&
		    (asked || now_us >= switch_us || file_is_full(recorder))) {
			ok = switch_file(recorder, error);
			/* Each file's threads leave free memory behind in arenas of their own. */
			malloc_trim(0);
			switch_us = next_turn(MIN(switch_us, now_us), switching->time_ns);
			flush_us = next_turn(now_us, flush_ns);
		} else if (asked || now_us >= flush_us) {
			ok = flush(recorder, error);
			flush_us = next_turn(flush_us, flush_ns);
		}
	}
	return false;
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
	return run_until_end(recorder, ret, error);
}

static bool stop_sampling(struct recorder *recorder, struct recorder_stats *ret, GError **error)
{
	struct drain_counts counts;

	if (recorder->counter)
		event_counter_disable(recorder->counter);
	capture_disable(recorder->capture);

	gint64 end_us = g_get_monotonic_time();
	bool flushed = !recorder->enabled_us || flush(recorder, error);
	bool drained = drain_finish(recorder->drain, &counts, flushed ? error : NULL);
	/* No LOST record tells of the losses at the very end. */
	uint64_t lost = MAX(recorder->stats.lost + counts.lost, capture_lost(recorder->capture));

	counts.lost = lost - recorder->stats.lost;
	*ret = close_period(recorder, recorder->file, &counts, end_us);
	return flushed && drained;
}

/* The first error is the cause of the others, and the file is still finished if it can be. */
static void record(struct recorder *recorder, GError **error)
{
	enum ending ending = ENDING_ASKED;
	struct recorder_stats stats;
	bool begun = begin(recorder, error), ok = begun && sample(recorder, &ending, error);

	if (!stop_sampling(recorder, &stats, ok ? error : NULL) || !begun)
		return;
	if (ok && recorder->workload && ending != ENDING_COMMAND_OR_SIGNAL) {
		workload_signal(recorder->workload, SIGTERM);
		recorder->ended_command = true;
	}
	finish_file(recorder, recorder->file, stats, ok ? error : NULL);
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
	g_clear_pointer(&recorder->file->writer, writer_destroy);
	return NULL;
}
