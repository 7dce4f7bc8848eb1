#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/cmd/record_options.h"
#include "profiler/cmd/target.h"
#include "profiler/output/terminal.h"
#include "profiler/output/text.h"
#include "profiler/record/recorder.h"
#include "profiler/record/work.h"

#define RUN_PREFIX "run-"
#define RUN_SUFFIX ".data"
#define COMMAND_EXIT_MS 500

struct record_job {
	struct record_options options;
	struct target target;
	const char *output;
	int compression_level;
	unsigned int repeat; /* 0 for one file, and no folder */
	GRegex *work;
	bool quiet;

	GStrv argv;
	int signal_fd;
	int fifo_fd; /* the output, if it is a FIFO, which the recorder takes over; else -1 */
	GHashTable *notes_said;
	struct work_counter *counter; /* of the current run */
	double work_done;
};

enum {
	KEY_REPEAT = 0x100,
	KEY_WORK,
};

static bool writes_to_stdout(const struct record_job *job)
{
	return !strcmp(job->output, "-");
}

/* "-g 2", "-g dwarf" and "-z 3" would all be taken for the start of the command. */
static bool is_stray_value(const char *word)
{
	g_autofree char *program = g_find_program_in_path(word);

	return !program &&
	       g_regex_match_simple("^([0-9]+|(fp|dwarf)(,[0-9]+)?)$", word, G_REGEX_RAW, 0);
}

static void check_job(struct argp_state *state, struct record_job *job)
{
	if (job->target.command && is_stray_value(job->target.command[0]))
		argp_error(state,
			   "'%s' is not a program; as a value, it goes in --depth N, "
			   "--call-graph MODE, -zLEVEL or -p PID",
			   job->target.command[0]);
	if (job->repeat && (!job->output || writes_to_stdout(job)))
		argp_error(state, "--repeat needs -o DIR, the folder for the runs");
	if (job->repeat && !job->target.command && !job->options.duration_ns)
		argp_error(state, "--repeat needs a command or --duration, to end each run");
	if (job->work && !job->target.command)
		argp_error(state, "--work reads the output of a command; give one");
	job->output = job->output ?: "perf.data";
	if (!*job->output)
		argp_error(state, "-o takes a file name");
	if (writes_to_stdout(job) && isatty(STDOUT_FILENO))
		argp_error(state, "-o - would write binary data to the terminal; pipe it instead");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_job *job = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &job->target;
		for (int i = 1; i <= 3; i++)
			state->child_inputs[i] = &job->options;
		return 0;
	case 'D':
		job->options.delay_ns = option_duration(state, "--delay", arg, 1000000);
		return 0;
	case 'o':
		job->output = arg;
		return 0;
	case 'z':
		job->compression_level = arg ? option_integer(state, "-z", arg, 0, 22) : 1;
		return 0;
	case 'q':
		job->quiet = true;
		return 0;
	case KEY_REPEAT:
		job->repeat = option_integer(state, "--repeat", arg, 1, 100000);
		return 0;
	case KEY_WORK:
		g_clear_pointer(&job->work, g_regex_unref);
		option_regex(state, "--work", arg, &job->work);
		return 0;
	case ARGP_KEY_END:
		check_job(state, job);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option record_options[] = {
	{ NULL, 0, NULL, 0, "Runs and output:", 5 },
	{ "delay", 'D', "TIME", 0, "Start sampling after TIME (a bare number is milliseconds)" },
	{ "output", 'o', "FILE", 0,
	  "Write FILE (default: perf.data), and rename an existing one to FILE.old. '-' is "
	  "standard output" },
	{ "compression-level", 'z', "LEVEL", OPTION_ARG_OPTIONAL,
	  "Compress with zstd (default level: 1, at most 22)" },
	{ "repeat", KEY_REPEAT, "N", 0,
	  "Make N recordings, and add them to the folder that -o names, for lprof diff" },
	{ "work", KEY_WORK, "REGEX", 0,
	  "Take the number of operations done from the command's standard output: what REGEX or "
	  "its first group matches, summed over all lines" },
	{ "quiet", 'q', NULL, 0, "Print nothing but errors" },
	{ 0 },
};

static const struct argp_child record_children[] = {
	{ &target_argp, 0, NULL, 1 },
	{ &record_event_argp, 0, "Events:", 2 },
	{ &record_chain_argp, 0, "Call chains:", 3 },
	{ &record_capture_argp, 0, "Sampling:", 4 },
	{ 0 },
};

static const struct argp record_argp = {
	record_options,
	parse_option,
	"[--] [COMMAND [ARG...]]",
	"Sample a command, running tasks, cgroups or the whole system into a perf.data file that "
	"carries its own symbols. With no target and no command, it records the whole system until "
	"Ctrl-C. It exits with the command's status."
	"\vExamples:\n"
	"  lprof record -g --depth 2 -- ./workload\n"
	"  lprof record -g --depth 2 -p 1234 --duration 10\n"
	"  lprof record --depth 2 --repeat 5 -o old/ -- ./workload\n"
	"  lprof record --call-graph dwarf --depth 2 -- ./server\n"
	"  lprof record -a -g -e 'lock:contention_*' -- sleep 1",
	record_children,
};

/* Every run of --repeat has the same notes. */
static void say_new_notes(struct record_job *job, struct recorder *recorder)
{
	g_autoptr(GPtrArray) notes = recorder_take_notes(recorder);

	for (unsigned int i = notes->len; i--;) {
		if (!g_hash_table_add(job->notes_said, g_strdup(notes->pdata[i])))
			g_ptr_array_remove_index(notes, i);
	}
	if (!job->quiet)
		say_notes(notes);
}

static void say_summary(const struct record_job *job, const struct recorder_stats *stats,
			const char *path)
{
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s sample%s, %s in %s, %s lost", format_count(stats->samples).text,
			stats->samples == 1 ? "" : "s", format_size(stats->bytes).text,
			writes_to_stdout(job) ? "the pipe" : path, format_count(stats->lost).text);
	if (stats->lost)
		g_string_append_printf(line, " (try -m %u)", 4 * stats->ring_pages);
	g_string_append_printf(line, ", %s throttled", format_count(stats->throttles).text);
	if (job->work_done)
		g_string_append_printf(line, ", work %.15g", job->work_done);
	else if (job->work)
		say("warning: --work found no count in the command's standard output");
	if (!stats->samples)
		say("warning: the events never fired in the target, or only where :u, :k, "
		    "--all-user, --all-kernel or --filter leaves them out; record for longer, or "
		    "leave out less");
	say("%s", line->str);
}

static void count_work(struct header *header, void *context)
{
	struct record_job *job = context;

	header->closing->work = job->work_done = work_counter_total(job->counter);
}

static struct recorder *create_recorder(struct record_job *job, const char *path, GError **error)
{
	struct recorder_setup setup = {
		.path = job->fifo_fd < 0 ? path : NULL,
		.fd = job->fifo_fd,
		.compression_level = job->compression_level,
		.signal_fd = job->signal_fd,
		.command_output = job->work		  ? WORKLOAD_TO_PIPE
				  : writes_to_stdout(job) ? WORKLOAD_TO_STDERR
							  : WORKLOAD_TO_STDOUT,
		.argv = job->argv,
		.finishing = job->work ? count_work : NULL,
		.context = job,
	};

	return recorder_create(&job->options, &job->target, &setup, error);
}

/* Returns the exit status. */
static int record_once(struct record_job *job, const char *path, bool *interrupted_ret,
		       GError **error)
{
	g_autoptr(Recorder) recorder = create_recorder(job, path, error);
	g_autoptr(WorkCounter) counter = NULL;

	if (!recorder)
		return 0;
	if (job->work)
		counter =
			work_counter_create(job->work, recorder_workload(recorder),
					    writes_to_stdout(job) ? STDERR_FILENO : STDOUT_FILENO);
	job->counter = counter;
	say_new_notes(job, recorder);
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

	*interrupted_ret = recorder_stats(recorder)->signal;
	if (!recorded)
		return 0;
	say_new_notes(job, recorder);
	if (!job->quiet)
		say_summary(job, recorder_stats(recorder), path);
	return status;
}

static uint64_t last_run_in(const char *folder)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	uint64_t last = 0;

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (g_str_has_prefix(name, RUN_PREFIX))
			last = MAX(last, g_ascii_strtoull(name + strlen(RUN_PREFIX), NULL, 10));
	}
	return last;
}

/* A run that failed or was interrupted did other work than the rest, and would skew a diff. */
static void set_run_aside(const char *path, int status, bool cut_short)
{
	g_autofree char *aside = g_strconcat(path, ".old", NULL);

	if (rename(path, aside))
		return;
	if (cut_short)
		say("cut short; this run is now %s, which lprof diff leaves out", aside);
	else
		say("the command exited with %d; this run is now %s, which lprof diff leaves out",
		    status, aside);
}

static int record_runs(struct record_job *job, GError **error)
{
	bool interrupted = false;
	int status = 0;

	if (g_mkdir_with_parents(job->output, 0777))
		return fail_errno(error, "cannot make the folder %s for --repeat", job->output);
	for (unsigned int i = 0; i < job->repeat && !status && !interrupted && !*error; i++) {
		g_autofree char *name = g_strdup_printf(RUN_PREFIX "%03ju" RUN_SUFFIX,
							(uintmax_t)last_run_in(job->output) + 1);
		g_autofree char *path = g_build_filename(job->output, name, NULL);

		status = record_once(job, path, &interrupted, error);
		if (*error || status || interrupted)
			set_run_aside(path, status, *error || interrupted);
	}
	return status;
}

/* This waits for a reader, so it must come while Ctrl-C still ends lprof. */
static bool open_if_fifo(struct record_job *job, GError **error)
{
	struct stat info;

	if (job->repeat || writes_to_stdout(job) || stat(job->output, &info) ||
	    !S_ISFIFO(info.st_mode))
		return true;
	job->fifo_fd = open(job->output, O_WRONLY | O_CLOEXEC);
	return job->fifo_fd >= 0 || fail_errno(error, "cannot write %s", job->output);
}

static int run_job(struct record_job *job, GError **error)
{
	sigset_t file_too_large;
	bool interrupted;

	/* Blocked, it makes a write fail as a full disk would. */
	sigemptyset(&file_too_large);
	sigaddset(&file_too_large, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &file_too_large, NULL);

	if (!target_check(&job->target, error) || !open_if_fifo(job, error))
		return 0;
	job->signal_fd = stop_signals_open(error);
	if (job->signal_fd < 0)
		return 0;
	return job->repeat ? record_runs(job, error)
			   : record_once(job, job->output, &interrupted, error);
}

static int record_main(int argc, char **argv, GError **error)
{
	struct record_job job = {
		.argv = g_strdupv(argv),
		.fifo_fd = -1,
		.notes_said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};

	record_options_init(&job.options);
	argp_parse(&record_argp, argc, argv, ARGP_IN_ORDER, NULL, &job);

	int status = run_job(&job, error);

	record_options_clear(&job.options);
	target_clear(&job.target);
	g_clear_pointer(&job.work, g_regex_unref);
	g_hash_table_unref(job.notes_said);
	g_strfreev(job.argv);
	return status;
}

const struct command record_command = {
	"record",
	"Sample a command, running tasks or the whole system",
	record_main,
};
