#include <unistd.h>

#include "profiler/cmd/input.h"
#include "profiler/export/export.h"

struct arguments {
	struct input input;
	struct export_options export;
	bool weight_chosen;
};

enum {
	OPT_FORMAT = 0x100,
	OPT_WEIGHT,
	OPT_ONLY_LOCKS,
};

static const struct argp_option options[] = {
	{ "format", OPT_FORMAT, "FORMAT", 0,
	  "folded for flame graph tools, pprof for profile stores, ctf for Trace Compass, html for "
	  "a browser, or runs for a database, diff and trend" },
	{ "output", 'o', "PATH", 0,
	  "The file to write (default: standard output), or for ctf the directory" },
	{ "event", 'e', "NAME", 0,
	  "Export this event alone (default: the first with samples; for ctf and runs, all)" },
	{ "weight", OPT_WEIGHT, "WHAT", 0,
	  "What folded stacks count: samples (the default) or period" },
	{ "only-locks", OPT_ONLY_LOCKS, NULL, 0,
	  "For folded and pprof: lock time alone; implies --lock-parent" },
	{ 0 },
};

static const struct export_format *parse_format(struct argp_state *state, const char *arg)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const struct export_format *format = export_formats; format->name; format++)
		g_ptr_array_add(names, (char *)format->name);
	g_ptr_array_add(names, NULL);
	return &export_formats[option_choice(state, "--format", arg, (const char **)names->pdata)];
}

static void check_options(struct argp_state *state, const struct arguments *args)
{
	const struct export_format *format = args->export.format;
	bool to_stdout = !strcmp(args->export.output, "-");

	if (!format)
		argp_error(state, "choose a --format: folded, pprof, ctf, html or runs");
	else if (!format->write && to_stdout)
		argp_error(state, "a CTF trace is a directory; name it with -o");
	else if (!format->for_terminals && to_stdout && isatty(STDOUT_FILENO))
		argp_error(state, "%s is not for a terminal; name a file with -o", format->name);
	else if (args->export.event && !format->takes_event)
		argp_error(state, "the page shows every event; leave out -e");
	else if (args->weight_chosen && !format->takes_weight)
		argp_error(state, "--weight is for --format folded alone");
	else if (args->export.only_locks && !format->takes_only_locks)
		argp_error(state, "--only-locks is for --format folded and pprof");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const weights[] = { "samples", "period", NULL };
	struct arguments *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &args->input;
		break;
	case OPT_FORMAT:
		args->export.format = parse_format(state, arg);
		break;
	case 'o':
		if (!*arg)
			argp_error(state, "-o takes a name");
		args->export.output = arg;
		break;
	case 'e':
		args->export.event = g_intern_string(arg);
		break;
	case OPT_WEIGHT:
		args->export.by_period = option_choice(state, "--weight", arg, weights);
		args->weight_chosen = true;
		break;
	case OPT_ONLY_LOCKS:
		args->export.only_locks = args->input.options.locks.parent = true;
		break;
	case ARGP_KEY_ARG:
		input_add(&args->input, arg);
		break;
	case ARGP_KEY_END:
		check_options(state, args);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"--format FORMAT [FILE...]",
	"Convert a recording for another tool. folded and pprof also merge several recordings, or "
	"a folder of runs, by name, and runs lists each."
	"\vExamples:\n"
	"  lprof export --format html -o locks.html\n"
	"  lprof export --format folded --only-locks | flamegraph.pl >locks.svg\n"
	"  lprof export --format pprof -i runs/ -o profile.pb.gz\n"
	"  lprof export --format runs -i runs/ -o runs.csv\n"
	"  lprof export --format ctf -i perf.data -o trace",
	(const struct argp_child[]){ { &input_argp }, { 0 } },
};

static int export_main(int argc, char **argv, GError **error)
{
	struct arguments args = { .export.output = "-" };

	argp_parse(&argp, argc, argv, 0, NULL, &args);

	g_autoptr(GPtrArray) paths = input_paths(&args.input, error);

	if (paths && (args.export.format->merges || input_check_single(paths, error)))
		export_recordings(paths, &args.input.options, &args.export, error);
	input_clear(&args.input);
	return 0;
}

const struct command export_command = {
	"export", "Convert a recording to HTML, folded stacks, pprof, CTF or a run table",
	export_main
};
