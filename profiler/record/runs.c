#include "profiler/record/runs.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/model/stats.h"
#include "profiler/output/terminal.h"
#include "profiler/output/text.h"
#include "profiler/record/run_folder.h"

#define COMMAND_EXIT_MS 500

struct runs {
	struct record_job *job;
	int signal_fd;
	int fifo_fd; /* the output, if it is a FIFO, which the recorder takes over; else -1 */
	GHashTable *notes_said;
	/* Of the current run. */
	struct recorder *recorder;
	struct work_counter *counter;
	struct work_done work_done;
	struct run_folder *folder;	 /* or NULL */
	bool interrupted, target_exited; /* how the latest run ended */
};

/* Every run of --repeat has the same notes. */
static void say_new_notes(struct runs *runs, struct recorder *recorder)
{
	const struct record_job *job = runs->job;
	g_autoptr(GPtrArray) notes = recorder_take_notes(recorder);

	for (unsigned int i = notes->len; i--;) {
		if (!g_hash_table_add(runs->notes_said, g_strdup(notes->pdata[i])))
			g_ptr_array_remove_index(notes, i);
	}
	if (!job->quiet)
		say_notes(notes);
}

static void say_summary(const struct runs *runs, const struct recorder_stats *stats,
			const char *path)
{
	const struct record_job *job = runs->job;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s sample%s, %s in %s, %s lost", format_count(stats->samples).text,
			stats->samples == 1 ? "" : "s", format_size(stats->bytes).text,
			record_job_to_stdout(job) ? "the pipe" : path,
			format_count(stats->lost).text);
	if (stats->lost && !job->options.aggregate_ns)
		g_string_append_printf(line, " (try -m %ju)",
				       (uintmax_t)ring_pages_advised(stats->ring_pages));
	g_string_append_printf(line, ", %s throttled", format_count(stats->throttles).text);
	if (runs->work_done.count)
		g_string_append_printf(line, ", work %.15g", runs->work_done.count);
	else if (job->work.count)
		say("warning: --work found no count in the command's output or errors");
	if (runs->work_done.rate)
		g_string_append_printf(line, ", rate %.15g", runs->work_done.rate);
	else if (job->work.rate)
		say("warning: --rate found no number in the command's output or errors");
	if (!stats->samples && !job->options.switching.enabled)
		say("warning: the events never fired in the target, or only where :u, :k, "
		    "--all-user, --all-kernel or --filter leaves them out; record for longer, or "
		    "leave out less");
	say("%s", line->str);
}

static void say_switched(const char *path, const struct recorder_stats *stats, void *context)
{
	struct runs *runs = context;

	say_new_notes(runs, runs->recorder);
	if (!runs->job->quiet)
		say_summary(runs, stats, path);
}

static void count_work(struct header *header, void *context)
{
	struct runs *runs = context;

	runs->work_done = work_counter_total(runs->counter);
	header->closing->work = runs->work_done.count;
	header->closing->rate = runs->work_done.rate;
	header->closing->command_ns = runs->work_done.command_ns;
}

static bool publish_run(struct destination *run, void *context, GError **error)
{
	return run_folder_publish(((struct runs *)context)->folder, run, error);
}

static struct recorder *create_recorder(struct runs *runs, const char *path, GError **error)
{
	struct record_job *job = runs->job;
	struct recorder_setup setup = {
		.path = runs->fifo_fd < 0 ? path : NULL,
		.fd = runs->fifo_fd,
		.compression_level = job->compression_level,
		.signal_fd = runs->signal_fd,
		.command_output = record_job_counts_work(job) ? WORKLOAD_TO_PIPE
				  : record_job_to_stdout(job) ? WORKLOAD_TO_STDERR
							      : WORKLOAD_TO_STDOUT,
		.argv = job->argv,
		.finishing = record_job_counts_work(job) ? count_work : NULL,
		.publish = runs->folder ? publish_run : NULL,
		.switched = say_switched,
		.context = runs,
	};

	return recorder_create(&job->options, &job->target, &setup, error);
}

/* Returns the exit status. */
static int record_once(struct runs *runs, const char *path, GError **error)
{
	const struct record_job *job = runs->job;
	g_autoptr(Recorder) recorder = create_recorder(runs, path, error);
	g_autoptr(WorkCounter) counter = NULL;

	if (!recorder)
		return 0;
	if (record_job_counts_work(job))
		counter = work_counter_create(&job->work, recorder_workload(recorder),
					      record_job_to_stdout(job) ? STDERR_FILENO
									: STDOUT_FILENO);
	runs->counter = counter;
	runs->recorder = recorder;
	say_new_notes(runs, recorder);
	if (!job->quiet && !job->target.command && !job->options.duration_ns &&
	    isatty(STDERR_FILENO))
		say("recording; press Ctrl-C to stop");
	recorder_start(recorder);

	bool recorded = recorder_wait(recorder, error);

	/* A server may run on for days, so the cause cannot wait for its end. */
	if (!recorded && recorder_command_runs(recorder, 0))
		say("recording has stopped, but the command runs on: %s", (*error)->message);
	if (recorded && !job->quiet && recorder_command_runs(recorder, COMMAND_EXIT_MS))
		say("the recording is finished; waiting for the command to exit (Ctrl-C gives up)");

	int status = recorder_wait_command(recorder);

	runs->interrupted = recorder_stats(recorder)->signal;
	runs->target_exited = recorder_stats(recorder)->target_exited;
	if (!recorded)
		return 0;
	say_new_notes(runs, recorder);
	if (!job->quiet && !job->options.switching.enabled)
		say_summary(runs, recorder_stats(recorder),
			    runs->folder ? run_folder_latest(runs->folder) : path);
	return status;
}

/* A run that failed or was interrupted did other work than the rest, and would skew a diff. */
static void set_run_aside(struct run_folder *folder, int status, bool cut_short)
{
	if (!run_folder_set_aside(folder))
		return;
	if (cut_short)
		say("cut short; this run is now %s.old, which lprof diff leaves out",
		    run_folder_latest(folder));
	else
		say("the command exited with %d; this run is now %s.old, which lprof diff leaves "
		    "out",
		    status, run_folder_latest(folder));
}

static int record_runs(struct runs *runs, GError **error)
{
	const struct record_job *job = runs->job;
	g_autoptr(RunFolder) folder = run_folder_open(job->output, error);
	int status = 0;

	runs->folder = folder;
	for (unsigned int i = 0; i < job->repeat && !status && !runs->interrupted && !*error; i++) {
		status = record_once(runs, run_folder_next(folder), error);
		if (runs->target_exited && !*error)
			fail(error, "the target exited during run %u of %u", i + 1, job->repeat);
		if (*error || status || runs->interrupted)
			set_run_aside(folder, status, *error || runs->interrupted);
	}
	runs->folder = NULL;
	return status;
}

/* This waits for a reader, so it must come while Ctrl-C still ends lprof. */
static bool open_if_fifo(struct runs *runs, GError **error)
{
	const struct record_job *job = runs->job;
	struct stat info;

	if (job->repeat || record_job_to_stdout(job) || stat(job->output, &info) ||
	    !S_ISFIFO(info.st_mode))
		return true;

	g_autoptr(Destination) fifo = destination_open(job->output, 0600, error);

	if (fifo)
		runs->fifo_fd = g_steal_fd(&fifo->fd);
	return fifo;
}

int record_job_run(struct record_job *job, GError **error)
{
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct runs runs = { job, .fifo_fd = -1, .notes_said = said };

	if (!target_check(&job->target, error) || !open_if_fifo(&runs, error))
		return 0;
	runs.signal_fd = stop_signals_open(error);
	if (runs.signal_fd < 0)
		return 0;
	return job->repeat ? record_runs(&runs, error) : record_once(&runs, job->output, error);
}
