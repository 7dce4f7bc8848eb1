#include "profiler/record/recorder.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "profiler/capture/self.h"
#include "profiler/record/events.h"
#include "profiler/record/recorder_private.h"
#include "profiler/record/running/kernel_traits.h"

#define CPUS_PER_THREAD 16
/* Soon enough to open the files of most processes before they exit. */
#define PASS_MS 50
/* At a low rate, waking up is most of what a recorder costs that is left running. */
#define SERVICE_PASS_MS 500
#define SERVICE_SWITCH_NS UINT64_C(60000000000)
/* For each CPU: a ring that takes no samples, and one that must hold all that will be written. */
#define TRACKING_RING_BYTES (512 << 10)
#define OVERWRITTEN_RING_BYTES (4 << 20)
/* Past this, opening events takes seconds and every fork of the target pays for them. */
#define MAX_TASK_EVENTS 65536
#define FREE_HEAP_KEPT (128 << 10)

void recorder_note(struct recorder *recorder, const char *text)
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

static bool open_output(struct recorder *recorder, GError **error)
{
	const struct recorder_setup *setup = &recorder->setup;
	struct writer *writer =
		setup->path ? writer_open(setup->path, setup->compression_level, error)
			    : writer_open_fd(setup->fd, "the recording", setup->compression_level);

	recorder->file = writer ? data_file_create(writer) : NULL;
	if (writer && recorder->options->switching.enabled && !writer_output(writer)->place)
		return fail_usage(error, "--switch-output needs files; give -o the name of one");
	return writer;
}

/* It is blocked before any thread starts, so that all inherit that. */
static bool catch_user_signal(struct recorder *recorder, GError **error)
{
	sigset_t signals;

	if (!recorder->options->overwrite && !recorder->options->switching.enabled)
		return true;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	recorder->user_signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	return recorder->user_signal_fd >= 0 || fail_errno(error, "cannot catch SIGUSR2");
}

static bool hold_command(struct recorder *recorder, GError **error)
{
	if (!recorder->target->command)
		return true;
	recorder->workload =
		workload_create(recorder->target->command, recorder->setup.command_output, error);
	return recorder->workload;
}

static unsigned int choose_ring_pages(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	if (options->ring_pages)
		return options->ring_pages;
	if (options->aggregate_ns || options->overwrite)
		return (options->overwrite ? OVERWRITTEN_RING_BYTES : TRACKING_RING_BYTES) /
		       sysconf(_SC_PAGESIZE);
	return events_ring_pages(recorder->specs, sysconf(_SC_NPROCESSORS_ONLN));
}

static bool open_capture(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;

	recorder->specs =
		events_plan(options, recorder->target, &recorder->tracefs, recorder->notes, error);
	if (!recorder->specs || (options->aggregate_ns && !aggregate_adapt(recorder->specs, error)))
		return false;
	if (events_sample_kernel(recorder->specs))
		kernel_symbols_load(&recorder->file->kernel, options->lock_func);
	if (options->depth && !options->chose_reserve && options->call_graph == CALL_GRAPH_FP) {
		kernel_symbols_wait(&recorder->file->kernel, recorder->notes);
		recorder->origin.extra_reserve =
			kernel_extra_lock_frames(recorder->file->kernel.kallsyms);
		events_add_reserve(recorder->specs, recorder->origin.extra_reserve);
	}

	struct capture_options capture = {
		.mode = options->aggregate_ns ? CAPTURE_TRACKING
			: options->overwrite  ? CAPTURE_OVERWRITE
					      : CAPTURE_STREAM,
		.ring_pages = choose_ring_pages(recorder),
		.shrink_rings = !options->ring_pages,
		.max_task_events = options->max_task_events ?: MAX_TASK_EVENTS,
		.command = recorder->workload ? recorder->workload->pid : 0,
		.delayed = options->delay_ns,
		.cgroups = options->all_cgroups,
	};

	recorder->capture = capture_create(recorder->specs, recorder->target, &capture, error);
	kernel_symbols_wait(&recorder->file->kernel, recorder->notes);
	if (recorder->capture && recorder->capture->unsettled)
		recorder_note(recorder,
			      "tasks kept starting during the attach, so some may be missing; "
			      "root or CAP_PERFMON can follow them all");
	if (recorder->capture && recorder->capture->forbidden)
		note_add(recorder->notes,
			 "descendants that this user may not sample are left out, such as task %d; "
			 "root or CAP_PERFMON can sample them",
			 recorder->capture->forbidden);
	if (recorder->capture && recorder->capture->tracks_all_tasks && self_in_pid_namespace())
		recorder_note(recorder,
			      "tasks outside this pid namespace all show as pid 0, 'swapper'; "
			      "record on the host to tell them apart");
	return recorder->capture;
}

static bool open_counter(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;

	if (!options->aggregate_ns)
		return true;

	struct event_counter_options counting = {
		.entries = options->map_entries
				   ?: event_counter_entries(recorder->specs, recorder->target),
		.command = target_kind(recorder->target) == TARGET_COMMAND ? recorder->workload->pid
									   : 0,
		.include_self = options->include_self,
		.capture = recorder->capture,
	};

	recorder->counter =
		event_counter_create(recorder->specs, recorder->target, &counting, error);
	return recorder->counter;
}

static bool make_threads(struct recorder *recorder, GError **error)
{
	const struct record_options *options = recorder->options;

	bool service = options->switching.time_ns >= SERVICE_SWITCH_NS && !recorder->capture->tree;

	recorder->pass_ms = service ? SERVICE_PASS_MS : PASS_MS;

	struct drain_setup drain = {
		.pass_ms = recorder->pass_ms,
		.capture = recorder->capture,
		.file = recorder->file,
		.excluded_pid = options->include_self ? NO_TASK : getpid(),
		.cpus_per_thread = options->cpus_per_thread ?: CPUS_PER_THREAD,
		.late_samples = options->aggregate_ns || options->overwrite,
		.lists_started = options->switching.enabled && !recorder->capture->tracks_all_tasks,
		.failure_fd = recorder->stop_fd,
	};

	recorder->drain = drain_create(&drain, error);
	if (recorder->drain)
		recorder->thread = g_thread_try_new("lprof-record", recorder_run, recorder, error);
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
		.rotation.max_files = options->switching.max_files,
		.user_signal_fd = -1,
		.start_fd = eventfd(0, EFD_CLOEXEC),
		.stop_fd = eventfd(0, EFD_CLOEXEC),
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	g_mutex_init(&recorder->notes_lock);
	/* Left to itself, glibc raises this until each thread's arena keeps tens of MiB. */
	if (options->switching.enabled)
		mallopt(M_TRIM_THRESHOLD, FREE_HEAP_KEPT);
	if (!catch_user_signal(recorder, error))
		return NULL;
	if (setup->signal_fd >= 0)
		recorder->watchdog = watchdog_create(setup->signal_fd);
	if (!open_output(recorder, error) || !hold_command(recorder, error) ||
	    !open_capture(recorder, error) || !open_counter(recorder, error))
		return NULL;
	recorder->stats.ring_pages = recorder->capture->ring_pages;
	recorder->origin = (struct file_origin){ options,
						 target,
						 recorder->specs,
						 recorder->capture,
						 setup->argv,
						 setup->live,
						 recorder->origin.extra_reserve,
						 setup->lock_sightings };
	data_file_describe(recorder->file, &recorder->origin);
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
	g_clear_pointer(&recorder->file, data_file_destroy);
	g_clear_pointer(&recorder->counter, event_counter_destroy);
	rotation_clear(&recorder->rotation);
	g_clear_pointer(&recorder->capture, capture_destroy);
	g_clear_pointer(&recorder->specs, g_ptr_array_unref);
	g_clear_pointer(&recorder->tracefs, tracefs_close);
	g_clear_pointer(&recorder->workload, workload_destroy);
	g_clear_pointer(&recorder->watchdog, watchdog_destroy);
	if (recorder->user_signal_fd >= 0)
		close(recorder->user_signal_fd);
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

	int signal = stop_signals_wait(recorder->setup.signal_fd, recorder->workload);

	if (signal) {
		recorder->stats.signal = signal;
		return 128 + signal;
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
