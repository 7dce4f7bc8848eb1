#include "profiler/capture/ftrace/run.h"
#include "profiler/cmd/target.h"
#include "profiler/output/text.h"

enum {
	OPTION_TRACER = 0x100,
	OPTION_GRAPH_FUNCS,
	OPTION_GRAPH_DEPTH,
	OPTION_GRAPH_OPTS,
	OPTION_FUNC_OPTS,
	OPTION_INCLUDE_SELF,
	OPTION_EXCLUDE_PERF,
};

typedef struct arguments {
	struct ftrace_options options;
	struct target target;
	const char *list; /* the glob of --funcs, or NULL to trace */
	bool needs_graph;
} Arguments;

static void arguments_clear(struct arguments *arguments)
{
	for (int i = 0; i < FTRACE_FILTERS; i++)
		g_clear_pointer(&arguments->options.filters[i], g_ptr_array_unref);
	target_clear(&arguments->target);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static const struct argp_option option_table[] = {
	{ NULL, 0, NULL, 0,
	  "What to trace (each GLOB can be a list, and each option repeated):", 1 },
	{ "tracer", OPTION_TRACER, "NAME", 0, "function_graph (the default) or function" },
	{ "trace-funcs", 'T', "GLOB", 0, "Trace only these functions" },
	{ "notrace-funcs", 'N', "GLOB", 0, "Do not trace these functions" },
	{ "funcs", 'F', "GLOB", OPTION_ARG_OPTIONAL, "List the functions that can be traced" },
	{ NULL, 0, NULL, 0, "For function_graph:", 2 },
	{ "graph-funcs", OPTION_GRAPH_FUNCS, "GLOB", 0, "Trace these functions and all they call" },
	{ "nograph-funcs", 'g', "GLOB", 0, "Leave out these functions and all they call" },
	{ "graph-depth", OPTION_GRAPH_DEPTH, "N", 0, "Follow calls at most N deep" },
	{ "graph-opts", OPTION_GRAPH_OPTS, "OPT[,OPT]", 0,
	  "depth=N; thresh=MICROSECONDS (only slower calls); nosleep-time; noirqs; "
	  "verbose (task and time on each line)" },
	{ NULL, 0, NULL, 0, "For function:", 3 },
	{ "func-opts", OPTION_FUNC_OPTS, "OPT[,OPT]", 0,
	  "call-graph (the kernel stack of each call; needs -T); irq-info (whether interrupts are "
	  "off, which is the default)" },
	{ NULL, 0, NULL, 0, "Recording:", 4 },
	{ "delay", 'D', "TIME", 0, "Start tracing after TIME (a bare number is milliseconds)" },
	{ "buffer-size", 'm', "SIZE", 0, "The buffer for each CPU, such as 512K or 16M" },
	{ "include-self", OPTION_INCLUDE_SELF, NULL, 0, "With -a or -C, trace lprof too" },
	{ "exclude-perf", OPTION_EXCLUDE_PERF, NULL, 0, "Leave lprof out (the default)" },
	{ 0 },
};

/* The kernel would take other words for commands, such as "vfs_read:traceoff", or for indexes. */
static void add_globs(struct argp_state *state, const char *option, const char *arg,
		      GPtrArray **globs)
{
	g_auto(GStrv) words = g_strsplit(*arg ? arg : ",", ",", -1);

	if (!*globs)
		*globs = g_ptr_array_new_with_free_func(g_free);
	for (char **word = words; *word; word++) {
		if (!g_regex_match_simple("^[^\\s:!0-9][^\\s:]*(:mod:[^\\s:]+)?$",
					  g_strstrip(*word), G_REGEX_RAW, 0))
			argp_error(state,
				   "%s takes functions such as vfs_read, 'vfs_*' or '*:mod:ext4', "
				   "not '%s'",
				   option, text_safe(*word));
		g_ptr_array_add(*globs, g_strdup(*word));
	}
}

static void add_graph_option(struct argp_state *state, const char *word,
			     struct ftrace_options *options)
{
	if (g_str_has_prefix(word, "depth="))
		options->depth = option_integer(state, "depth=", strchr(word, '=') + 1, 1, INT_MAX);
	else if (g_str_has_prefix(word, "thresh="))
		options->threshold_us =
			option_integer(state, "thresh=", strchr(word, '=') + 1, 1, INT_MAX);
	else if (!strcmp(word, "nosleep-time"))
		options->no_sleep_time = true;
	else if (!strcmp(word, "noirqs"))
		options->no_irqs = true;
	else if (!strcmp(word, "verbose"))
		options->verbose = true;
	else
		argp_error(state,
			   "--graph-opts takes depth=N, thresh=N, nosleep-time, noirqs or verbose, "
			   "not '%s'",
			   text_safe(word));
}

static void add_function_options(struct argp_state *state, const char *arg,
				 struct ftrace_options *options)
{
	static const char *const names[] = { "call-graph", "irq-info", NULL };
	bool *const flags[] = { &options->call_graph, &options->irq_info };
	g_auto(GStrv) words = g_strsplit(*arg ? arg : ",", ",", -1);

	for (char **word = words; *word; word++)
		*flags[option_choice(state, "--func-opts", *word, names)] = true;
}

static uint64_t parse_buffer_kb(struct argp_state *state, const char *arg)
{
	static const char units[] = "BKMG";
	char *end;
	uint64_t number = g_ascii_strtoull(arg, &end, 10);
	const char *unit = *end && !end[1] ? strchr(units, g_ascii_toupper(*end)) : NULL;
	uint64_t kb = unit && number <= UINT32_MAX ? number << 10 * (unit - units) >> 10 : 0;

	if (kb < 4)
		argp_error(state, "--buffer-size takes a size of 4K or more, such as 16M, not '%s'",
			   text_safe(arg));
	return kb;
}

static error_t parse_graph_option(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct ftrace_options *options = &arguments->options;
	g_auto(GStrv) words = NULL;

	switch (key) {
	case OPTION_GRAPH_FUNCS:
		add_globs(state, "--graph-funcs", arg, &options->filters[FILTER_GRAPH]);
		break;
	case 'g':
		add_globs(state, "--nograph-funcs", arg, &options->filters[FILTER_NOGRAPH]);
		break;
	case OPTION_GRAPH_DEPTH:
		options->depth = option_integer(state, "--graph-depth", arg, 1, INT_MAX);
		break;
	case OPTION_GRAPH_OPTS:
		words = g_strsplit(arg, ",", -1);
		for (char **word = words; *word; word++)
			add_graph_option(state, *word, options);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	arguments->needs_graph = true;
	return 0;
}

static void finish_parsing(struct argp_state *state, struct arguments *arguments)
{
	struct ftrace_options *options = &arguments->options;
	char **command = arguments->target.command;

	if ((options->call_graph || options->irq_info) &&
	    (arguments->needs_graph || options->tracer == TRACER_GRAPH))
		argp_error(state, "--func-opts needs --tracer function, without the graph options");
	if (options->call_graph || options->irq_info)
		options->tracer = TRACER_FUNCTION;
	if (options->call_graph && !options->filters[FILTER_TRACE])
		argp_error(state, "a stack for every call of every function can hang the machine; "
				  "name some with -T");
	if (arguments->needs_graph && options->tracer == TRACER_FUNCTION)
		argp_error(state, "the graph options need --tracer function_graph");
	if (arguments->needs_graph)
		options->tracer = TRACER_GRAPH;
	/* In "-F GLOB", the glob arrives as a command. */
	if (arguments->list && command && command[1])
		argp_error(state, "--funcs takes one glob and no command; quote the glob");
	if (arguments->list && command)
		arguments->list = command[0];
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct ftrace_options *options = &arguments->options;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->target;
		return 0;
	case OPTION_TRACER:
		options->tracer = option_choice(state, "--tracer", arg, tracer_names);
		return 0;
	case 'T':
		add_globs(state, "--trace-funcs", arg, &options->filters[FILTER_TRACE]);
		return 0;
	case 'N':
		add_globs(state, "--notrace-funcs", arg, &options->filters[FILTER_NOTRACE]);
		return 0;
	case 'F':
		arguments->list = arg ?: "*";
		return 0;
	case OPTION_FUNC_OPTS:
		add_function_options(state, arg, options);
		return 0;
	case 'D':
		options->delay_ns = option_duration(state, "--delay", arg, 1000000);
		return 0;
	case 'm':
		options->buffer_kb = parse_buffer_kb(state, arg);
		return 0;
	case OPTION_INCLUDE_SELF:
	case OPTION_EXCLUDE_PERF:
		options->include_self = key == OPTION_INCLUDE_SELF;
		return 0;
	case ARGP_KEY_END:
		finish_parsing(state, arguments);
		return 0;
	default:
		return parse_graph_option(key, arg, state);
	}
}

static const struct argp_child children[] = { { &target_argp, 0, NULL, 5 }, { 0 } };

static const struct argp parser = {
	option_table,
	parse_option,
	"[[--] COMMAND [ARG...]]",
	"Print the kernel functions that a target calls, with the kernel's function tracers."
	"\vThe targets are those of lprof record, so -t and -G are a thread and a cgroup. What "
	"perf "
	"ftrace means by them is --tracer and --graph-funcs here. The trace goes to standard "
	"output, and the command's own output to standard error.\n"
	"\nExamples:\n"
	"  lprof ftrace --graph-funcs vfs_read --graph-depth 3 -- cat /etc/hostname\n"
	"  lprof ftrace --tracer function -T 'tcp_*' -G system.slice -- sleep 5\n"
	"  lprof ftrace -F '*mutex*'",
	children,
};

static int run(int argc, char **argv, GError **error)
{
	g_auto(Arguments) arguments = { .options.tracer = TRACER_DEFAULT };

	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
	if (!arguments.list)
		return ftrace_run(&arguments.options, &arguments.target, error);
	ftrace_list(arguments.list, error);
	return 0;
}

const struct command ftrace_command = { "ftrace", "Trace the kernel functions that a target calls",
					run };
