#include <unistd.h>

#include "profiler/cmd/elsewhere.h"
#include "profiler/cmd/record_options.h"
#include "profiler/cmd/target.h"
#include "profiler/record/runs.h"

#define LABEL_BYTES_MAX 256

enum {
	KEY_REPEAT = 0x100,
	KEY_WORK,
	KEY_RATE,
	KEY_LABEL,
};

/* "-g 2", "-g dwarf" and "-z 3" would all be taken for the start of the command. */
static bool is_stray_value(const char *word)
{
	g_autofree char *program = g_find_program_in_path(word);

	return !program &&
	       g_regex_match_simple("^([0-9.]+[a-zA-Z]{0,2}|signal|(fp|dwarf)(,[0-9]+)?)$", word,
				    G_REGEX_RAW, 0);
}

static void add_label(struct argp_state *state, const char *arg, char **labels)
{
	g_autofree char *key = g_strdup_printf(";%.*s=", (int)strcspn(arg, "="), arg);
	g_autofree char *earlier = g_strconcat(";", *labels, NULL);

	if (strlen(arg) > LABEL_BYTES_MAX || !g_utf8_validate(arg, -1, NULL) ||
	    !g_regex_match_simple("^[\\w.-]+=[^;[:cntrl:]]+\\z", arg, 0, 0))
		argp_error(state,
			   "--label takes KEY=VALUE, such as threads=4, in at most %d bytes and "
			   "without a semicolon",
			   LABEL_BYTES_MAX);
	if (strstr(earlier, key))
		argp_error(state, "--label gives '%.*s' twice", (int)strcspn(arg, "="), arg);

	char *all = *labels ? g_strconcat(*labels, ";", arg, NULL) : g_strdup(arg);

	g_free(*labels);
	*labels = all;
}

static void check_work(struct argp_state *state, const struct record_job *job)
{
	const char *option = job->work.count ? "--work" : "--rate";

	if (!job->target.command)
		argp_error(state, "%s reads the output of a command; give one", option);
	if (job->options.switching.enabled)
		argp_error(state,
			   "--switch-output cuts one run into files, so it cannot go with %s",
			   option);
	if (job->options.overwrite)
		argp_error(state, "%s counts a whole run, of which --overwrite keeps only the end",
			   option);
}

static void check_job(struct argp_state *state, struct record_job *job)
{
	if (job->target.command && is_stray_value(job->target.command[0]))
		argp_error(state,
			   "'%s' is not a program; as a value, it goes in --depth N, "
			   "--call-graph MODE, -zLEVEL, -p PID, --aggregate=INTERVAL or "
			   "--switch-output=WHEN",
			   job->target.command[0]);
	if (job->repeat && (!job->output || record_job_to_stdout(job)))
		argp_error(state, "--repeat needs -o DIR, the folder for the runs");
	if (job->repeat && !job->target.command && !job->options.duration_ns)
		argp_error(state, "--repeat needs a command or --duration, to end each run");
	if (record_job_counts_work(job))
		check_work(state, job);
	if (job->options.switching.enabled && job->repeat)
		argp_error(
			state,
			"--switch-output cuts one run into files, so it cannot go with --repeat");
	job->output = job->output ?: "perf.data";
	if (!*job->output)
		argp_error(state, "-o takes a file name");
	if (record_job_to_stdout(job) && isatty(STDOUT_FILENO))
		argp_error(state, "-o - would write binary data to the terminal; pipe it instead");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_job *job = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &job->target;
		for (int i = 1; i <= 6; i++)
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
		g_clear_pointer(&job->work.count, g_regex_unref);
		option_regex(state, "--work", arg, &job->work.count);
		return 0;
	case KEY_RATE:
		g_clear_pointer(&job->work.rate, g_regex_unref);
		option_regex(state, "--rate", arg, &job->work.rate);
		return 0;
	case KEY_LABEL:
		add_label(state, arg, &job->options.labels);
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
	  "Take the number of operations done from the command's output, or failing that its "
	  "errors: what REGEX or its first group matches, summed over all lines" },
	{ "rate", KEY_RATE, "REGEX", 0,
	  "As --work, but take the command's own figure for operations a second, which may end in "
	  "k, M or G" },
	{ "label", KEY_LABEL, "KEY=VALUE", 0,
	  "Label the recording, for lprof trend --by KEY; may be repeated" },
	{ "quiet", 'q', NULL, 0, "Print nothing but errors" },
	{ 0 },
};

static const struct argp_child record_children[] = {
	{ &target_argp, 0, NULL, 1 },
	{ &record_event_argp, 0, "Events:", 2 },
	{ &record_chain_argp, 0, "Call chains:", 3 },
	{ &record_capture_argp, 0, "Sampling:", 4 },
	{ &elsewhere_record_argp },
	{ &record_aggregate_argp, 0, "Counting in the kernel:", 6 },
	{ &record_keeping_argp, 0, "Leaving it running:", 7 },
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
	"  lprof record -a -g -e 'lock:contention_*' -- sleep 1\n"
	"  lprof record -a --aggregate -g -e syscalls:sys_enter_write --duration 10\n"
	"  lprof record -a -F 99 --depth 2 --switch-output=5m --switch-max-files 12",
	record_children,
};

static int record_main(int argc, char **argv, GError **error)
{
	struct record_job job = { .argv = g_strdupv(argv) };

	record_options_init(&job.options);
	argp_parse(&record_argp, argc, argv, ARGP_IN_ORDER, NULL, &job);

	int status = record_job_run(&job, error);

	record_options_clear(&job.options);
	target_clear(&job.target);
	g_clear_pointer(&job.work.count, g_regex_unref);
	g_clear_pointer(&job.work.rate, g_regex_unref);
	g_strfreev(job.argv);
	return status;
}

const struct command record_command = {
	"record",
	"Sample a command, running tasks or the whole system",
	record_main,
};
