#include "profiler/export/script.h"

#include "profiler/cmd/input.h"
#include "profiler/output/terminal.h"

struct script_args {
	struct input *input;
	struct script_options options;
};

enum {
	OPT_NS = 0x100,
	OPT_HEADER
};

static const struct argp_option options[] = {
	{ "fields", 'F', "FIELD,...", 0,
	  "What to print: comm, pid, tid, cpu, time, period, event, trace, ip, sym, symoff, dso, "
	  "srcline or cgroup. +FIELD and -FIELD change the default" },
	{ "hide-call-graph", 'G', NULL, 0, "Print one line a sample" },
	{ "ns", OPT_NS, NULL, 0, "Print times to the nanosecond" },
	{ "header", OPT_HEADER, NULL, 0, "Describe the recorded machine first" },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct script_args *args = state->input;
	GError *error = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = args->input;
		break;
	case 'F':
		script_parse_fields(arg, &args->options, &error);
		option_check(state, "-F", error);
		break;
	case 'G':
		args->options.hide_chains = true;
		break;
	case OPT_NS:
		args->options.nanoseconds = true;
		break;
	case OPT_HEADER:
		args->options.header = true;
		break;
	case ARGP_KEY_ARG:
		input_add(args->input, arg);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"[FILE]",
	"Print every sample in time order, as perf script does. With --lock-parent, a chain starts "
	"at the function that took the lock."
	"\vExamples:\n"
	"  lprof script | stackcollapse-perf.pl\n"
	"  lprof script --lock-parent -G -F comm,time,sym\n"
	"  lprof script --time 812.25,812.27 --cpu 3",
	(const struct argp_child[]){ { &input_argp }, { 0 } },
};

static int script_main(int argc, char **argv, GError **error)
{
	g_auto(Input) input = {
		.options = { .ordered = true, .live = true, .inlines = INLINES_IF_CHEAP }
	};
	struct script_args args = { .input = &input };

	argp_parse(&argp, argc, argv, 0, NULL, &args);
	/* A bar would be drawn over the samples. */
	if (terminal_style().width)
		input.options.progress = NULL;

	g_autoptr(Recording) recording = input_open(&input, error);

	if (!recording)
		return 0;
	terminal_page();

	uint64_t printed = script_print(recording, &args.options, stdout);

	if (!terminal_finish(error) || !recording_finish(recording, error))
		return 0;
	say_notes(recording_notes(recording));
	if (!printed)
		say(recording_stats(recording)->samples ? "no sample of %s passes the filters"
							: "%s has no samples",
		    recording_name(recording));
	return 0;
}

const struct command script_command = { "script", "Print every sample as text", script_main };
