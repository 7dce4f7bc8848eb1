#include "profiler/record/recorder.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "profiler/capture/self.h"
#include "profiler/record/describe.h"
#include "profiler/record/drain.h"
#include "profiler/record/events.h"
#include "profiler/record/kernel_symbols.h"
#include "profiler/record/synthesize.h"

#define CPUS_PER_THREAD 16
/* Past this, opening events takes seconds and every fork of the target pays for them. */
#define MAX_TASK_EVENTS 65536
#define TARGET_CHECK_MS 100
#define NEVER G_MAXINT64

struct recorder {
	const struct record_options *options;
	struct target *target;
	struct recorder_setup setup;

	struct workload *workload;
	struct tracefs *tracefs;
	GPtrArray *specs;
	struct kernel_symbols kernel;
	struct capture *capture;
	struct header *header;
	struct writer *writer;
	struct user_symbols *user_symbols;
	struct drain *drain;

	GThread *thread;
	int start_fd, stop_fd; /* eventfds */
	bool started;
	bool released;	    /* the command */
	bool ended_command; /* with a SIGTERM of the recorder's own */
	gint64 enabled_us;  /* 0 during the delay */
	struct recorder_stats stats;
	GError *error;

	GMutex notes_lock;
	GPtrArray *notes;
};

static void add_note(struct recorder *recorder, const char *text)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->notes_lock);

	note_add(recorder->notes, "%s", text);
}

GPtrArray *recorder_take_notes(struct recorder *recorder)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->notes_lock);
	GPtrArray *notes = recorder->notes;

	recorder->notes = g_ptr_array_new_with_free_func(g_free);
	return notes;
}

static void add_processes(struct recorder *recorder, struct synthesizer *synthesizer)
{
	if (target_kind(recorder->target) == TARGET_COMMAND)
		return;
	if (!proc_shows_our_pids()) {
		add_note(recorder,
			 "/proc is another pid namespace's, so processes that are running "
			 "already will have no names; unshare needs --mount-proc");
	} else if (recorder->capture->tracks_all_tasks) {
		synthesize_all_processes(synthesizer,
					 recorder->options->include_self ? NO_TASK : getpid());
	} else {
		g_autoptr(GArray) tasks = target_tasks(recorder->target);

		synthesize_processes_of(synthesizer, tasks);
	}
}

static void show_user_symbols(struct recorder *recorder, const struct synthesizer *synthesizer)
{
	g_autofree struct sightings *sightings = g_new0(struct sightings, 1);

	for (size_t at = 0; at < synthesizer->records->len;) {
		const struct perf_event_header *record = (void *)(synthesizer->records->data + at);

		sightings_add_record(sightings, synthesizer->event, record);
		at += record->size;
	}
	user_symbols_take(recorder->user_symbols, sightings);
}

static bool write_synthesized(struct recorder *recorder, GError **error)
{
	g_autoptr(GByteArray) records = g_byte_array_new();
	struct synthesizer synthesizer = { records, header_event(recorder->header, 0) };

	if (recorder->kernel.kallsyms)
		synthesize_kernel(&synthesizer, recorder->kernel.kallsyms);
	add_processes(recorder, &synthesizer);
	if (recorder->options->all_cgroups)
		synthesize_cgroups(&synthesizer);
	synthesizer_clear(&synthesizer);

	if (recorder->user_symbols)
		show_user_symbols(recorder, &synthesizer);
	return !records->len || writer_append(recorder->writer, records->data, records->len, error);
}

static bool enable(struct recorder *recorder, GError **error)
{
	recorder->enabled_us = g_get_monotonic_time();
	return capture_enable(recorder->capture, error);
}

/* Tracking starts before /proc is read, so that no change falls in between. */
static bool begin(struct recorder *recorder, GError **error)
{
	if (!writer_start(recorder->writer, recorder->header, error) ||
	    !capture_track(recorder->capture, error) || !write_synthesized(recorder, error))
		return false;
	drain_start(recorder->drain);
	if (!recorder->options->delay_ns && !enable(recorder, error))
		return false;
	if (recorder->workload && !workload_release(recorder->workload, error))
		return false;
	recorder->released = recorder->workload;
	return writer_publish(recorder->writer, error);
}

enum ending {
	ENDING_DEADLINE,
	ENDING_ASKED, /* by recorder_stop(), a failure or the target's exit */
	ENDING_COMMAND_OR_SIGNAL,
};

static enum ending wait_until(struct recorder *recorder, gint64 deadline_us)
{
	bool watch_target = target_kind(recorder->target) == TARGET_TASKS;
	struct pollfd fds[] = {
		{ recorder->setup.signal_fd, POLLIN },
		{ recorder->workload ? recorder->workload->exit_fd : -1, POLLIN },
		{ recorder->stop_fd, POLLIN },
	};

	for (gint64 left_us; (left_us = deadline_us - g_get_monotonic_time()) > 0;) {
		poll(fds, G_N_ELEMENTS(fds),
		     MIN(left_us / 1000 + 1, watch_target ? TARGET_CHECK_MS : INT_MAX));
		if (fds[0].revents)
			recorder->stats.signal = stop_signals_read(fds[0].fd, recorder->workload);
		if (recorder->stats.signal || fds[1].revents)
			return ENDING_COMMAND_OR_SIGNAL;
		if (fds[2].revents ||
		    (target_exited(recorder->target) && !capture_follows_tasks(recorder->capture)))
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
			add_note(recorder, "the recording ended before --delay was over");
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
	recorder->header->closing = closing;
	recorder->stats.samples = counts.samples;
	recorder->stats.throttles = counts.throttles;
	recorder->stats.lost = closing->lost;
	return ok;
}

static bool finish_file(struct recorder *recorder, GError **error)
{
	if (recorder->capture->tree && task_tree_overflowed(recorder->capture->tree))
		add_note(recorder, "forks came too fast to follow, so some tasks may be missing");
	if (recorder->user_symbols &&
	    !user_symbols_finish(recorder->user_symbols, recorder->header))
		add_note(recorder,
			 "samples came too fast to store the name of every user function; "
			 "keep the binaries for the report");
	if (recorder->setup.finishing)
		recorder->setup.finishing(recorder->header, recorder->setup.context);
	return writer_finish(recorder->writer, error);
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

static void *run(void *data)
{
	struct recorder *recorder = data;
	eventfd_t ignored;

	TEMP_FAILURE_RETRY(eventfd_read(recorder->start_fd, &ignored));
	if (recorder->started)
		record(recorder, &recorder->error);
	/* A reader of the pipe waits for its end, also after a failure. */
	g_clear_pointer(&recorder->drain, drain_destroy);
	recorder->stats.bytes = writer_size(recorder->writer);
	g_clear_pointer(&recorder->writer, writer_destroy);
	return NULL;
}

static bool open_output(struct recorder *recorder, GError **error)
{
	const struct recorder_setup *setup = &recorder->setup;

	recorder->writer =
		setup->path ? writer_open(setup->path, setup->compression_level, error)
			    : writer_open_fd(setup->fd, "the recording", setup->compression_level);
	return recorder->writer;
}

static bool hold_command(struct recorder *recorder, GError **error)
{
	if (!recorder->target->command)
		return true;
	recorder->workload =
		workload_create(recorder->target->command, recorder->setup.command_output, error);
	return recorder->workload;
}

static bool open_capture(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;

	recorder->specs = events_plan(options, &recorder->tracefs, recorder->notes, error);
	if (!recorder->specs)
		return false;
	if (events_sample_kernel(recorder->specs))
		kernel_symbols_load(&recorder->kernel, options->lock_func);

	struct capture_options capture = {
		.ring_pages = options->ring_pages
				      ?: events_ring_pages(recorder->specs,
							   sysconf(_SC_NPROCESSORS_ONLN)),
		.shrink_rings = !options->ring_pages,
		.max_task_events = options->max_task_events ?: MAX_TASK_EVENTS,
		.command = recorder->workload ? recorder->workload->pid : 0,
		.delayed = options->delay_ns,
		.cgroups = options->all_cgroups,
	};

	recorder->capture = capture_create(recorder->specs, recorder->target, &capture, error);
	kernel_symbols_wait(&recorder->kernel, recorder->notes);
	if (recorder->capture && recorder->capture->unsettled)
		add_note(recorder, "tasks kept starting during the attach, so some may be missing; "
				   "root or CAP_PERFMON can follow them all");
	if (recorder->capture && recorder->capture->forbidden)
		note_add(recorder->notes,
			 "descendants that this user may not sample are left out, such as task %d; "
			 "root or CAP_PERFMON can sample them",
			 recorder->capture->forbidden);
	if (recorder->capture && recorder->capture->tracks_all_tasks && self_in_pid_namespace())
		add_note(recorder, "tasks outside this pid namespace all show as pid 0, 'swapper'; "
				   "record on the host to tell them apart");
	return recorder->capture;
}

static void describe(struct recorder *recorder)
{
	struct header *header = header_create();

	describe_machine(header);
	describe_events(header, recorder->specs, recorder->capture);
	if (recorder->setup.argv)
		header->command_line = g_strjoinv(" ", (char **)recorder->setup.argv);
	header->identity->depth = recorder->options->depth;
	header->identity->lock_reserve = recorder->options->lock_reserve;
	header->identity->ring_pages = recorder->stats.ring_pages = recorder->capture->ring_pages;
	header->payloads[PRIVATE_KERNEL_SYMBOLS] = g_steal_pointer(&recorder->kernel.encoded);
	recorder->header = header;
}

static bool make_threads(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;

	if (!recorder->setup.live)
		recorder->user_symbols = user_symbols_create(header_event(recorder->header, 0));

	struct drain_setup drain = {
		.capture = recorder->capture,
		.header = recorder->header,
		.writer = recorder->writer,
		.user_symbols = recorder->user_symbols,
		.trim = { options->depth, recorder->kernel.ranges, options->lock_func },
		.excluded_pid = options->include_self ? NO_TASK : getpid(),
		.cpus_per_thread = options->cpus_per_thread ?: CPUS_PER_THREAD,
		.failure_fd = recorder->stop_fd,
	};

	recorder->drain = drain_create(&drain, error);
	if (recorder->drain)
		recorder->thread = g_thread_try_new("lprof-record", run, recorder, error);
	return recorder->thread;
}

struct recorder *recorder_create(const struct record_options *options, struct target *target,
				 const struct recorder_setup *setup, GError **error)
{
	g_autoptr(Recorder) recorder = g_new(struct recorder, 1);

	*recorder = (struct recorder){
		options,
		target,
		*setup,
		.start_fd = eventfd(0, EFD_CLOEXEC),
		.stop_fd = eventfd(0, EFD_CLOEXEC),
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	g_mutex_init(&recorder->notes_lock);
	if (!open_output(recorder, error) || !hold_command(recorder, error) ||
	    !open_capture(recorder, error))
		return NULL;
	describe(recorder);
	if (!make_threads(recorder, error) ||
	    !capture_filter(recorder->capture, options->include_self ? NULL : recorder->tracefs,
			    error))
		return NULL;
	return g_steal_pointer(&recorder);
}

void recorder_destroy(struct recorder *recorder)
{
	recorder_stop(recorder);
	eventfd_write(recorder->start_fd, 1);
	g_clear_pointer(&recorder->thread, g_thread_join);

	g_clear_pointer(&recorder->drain, drain_destroy);
	g_clear_pointer(&recorder->user_symbols, user_symbols_destroy);
	g_clear_pointer(&recorder->writer, writer_destroy);
	g_clear_pointer(&recorder->header, header_destroy);
	g_clear_pointer(&recorder->capture, capture_destroy);
	kernel_symbols_clear(&recorder->kernel);
	g_clear_pointer(&recorder->specs, g_ptr_array_unref);
	g_clear_pointer(&recorder->tracefs, tracefs_close);
	g_clear_pointer(&recorder->workload, workload_destroy);
	close(recorder->start_fd);
	close(recorder->stop_fd);
	g_clear_error(&recorder->error);
	g_ptr_array_unref(recorder->notes);
	g_mutex_clear(&recorder->notes_lock);
	g_free(recorder);
}

void recorder_start(struct recorder *recorder)
{
	recorder->started = true;
	eventfd_write(recorder->start_fd, 1);
}

void recorder_stop(struct recorder *recorder)
{
	eventfd_write(recorder->stop_fd, 1);
}

bool recorder_wait(struct recorder *recorder, GError **error)
{
	g_clear_pointer(&recorder->thread, g_thread_join);
	if (recorder->error)
		g_propagate_error(error, g_error_copy(recorder->error));
	return !recorder->error;
}

bool recorder_command_runs(const struct recorder *recorder, int wait_ms)
{
	return recorder->released &&
	       !poll(&(struct pollfd){ recorder->workload->exit_fd, POLLIN }, 1, wait_ms);
}

int recorder_wait_command(struct recorder *recorder)
{
	if (!recorder->released)
		return 0;

	struct pollfd fds[] = { { recorder->workload->exit_fd, POLLIN },
				{ recorder->setup.signal_fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
	if (!fds[0].revents) {
		recorder->stats.signal = stop_signals_read(fds[1].fd, recorder->workload);
		return 128 + recorder->stats.signal;
	}

	int status = workload_wait(recorder->workload);

	return recorder->ended_command && status == 128 + SIGTERM ? 0 : status;
}

struct workload *recorder_workload(struct recorder *recorder)
{
	return recorder->workload;
}

const struct recorder_stats *recorder_stats(const struct recorder *recorder)
{
	return &recorder->stats;
}
