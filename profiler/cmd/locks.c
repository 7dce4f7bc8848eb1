#include "profiler/cmd/input.h"
#include "profiler/cmd/record_options.h"
#include "profiler/cmd/target.h"
#include "profiler/locks/print.h"
#include "profiler/locks/source.h"
#include "profiler/output/json.h"
#include "profiler/output/terminal.h"
#include "profiler/tui/tui.h"

#define TABLE_PERCENT_LIMIT 0.5
#define TABLE_GRAPH_LIMIT 5.0

typedef struct arguments {
	struct input input;
	struct target target;
	struct record_options record;
	const char *output;

	struct locks_options options;
	struct report_view view;
	enum report_format format;
	bool percent_limit_chosen, graph_limit_chosen, tui;
} Arguments;

static void arguments_clear(struct arguments *args)
{
	input_clear(&args->input);
	target_clear(&args->target);
	record_options_clear(&args->record);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

enum {
	OPT_FORMAT = 0x100,
	OPT_PERCENT_LIMIT,
	OPT_PATH_LIMIT,
	OPT_TUI,
	OPT_STDIO,
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "Output:", 1 },
	{ "call-graph", 'g', NULL, 0, "Show the paths that lead to each waiter and holder" },
	{ "path-limit", OPT_PATH_LIMIT, "PERCENT", 0,
	  "Leave out smaller paths, in percent of their waiter or holder (5 in a table)" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "PERCENT", 0,
	  "Leave out locks with less of the time (0.5 in a table)" },
	{ "format", OPT_FORMAT, "FORMAT", 0, "table (the default), json or csv" },
	{ "tui", OPT_TUI, NULL, 0, "Browse the locks in the terminal; h lists the keys" },
	{ "stdio", OPT_STDIO, NULL, OPTION_HIDDEN },
	{ NULL, 0, NULL, 0, "Recording:", 2 },
	{ "output", 'o', "FILE", 0, "Keep the recording, for -i and the other commands" },
	{ NULL, 0, NULL, 0,
	  "Reading (with -i, -e chooses the event, and -p, -t and -C filter):", 4 },
	{ 0 },
};

static bool wants_recording(const struct arguments *args)
{
	return !args->input.names &&
	       (target_given(&args->target) || args->output || args->record.duration_ns);
}

static void settle_reading(struct argp_state *state, struct arguments *args)
{
	const GArray *events = args->record.events;
	struct filter *filter = &args->input.options.filter;

	if (events->len > 1)
		argp_error(state, "-e chooses one event of the recording");
	if (events->len)
		args->options.event = g_array_index(events, struct event_request, 0).name;
	filter->pids = id_set(args->target.pids);
	filter->tids = id_set(args->target.tids);
	filter->cpus = id_set(args->target.cpu_list);
}

static void settle(struct argp_state *state, struct arguments *args)
{
	struct lock_options *locks = &args->input.options.locks;

	target_check_use(state, &args->target, args->input.names, args->output,
			 args->record.duration_ns);
	if (args->options.paths && args->format == FORMAT_CSV)
		argp_error(state, "CSV cannot hold paths; use --format json, or leave out -g");
	if (args->tui && args->format != FORMAT_TABLE)
		argp_error(state, "--tui shows the locks itself; leave out --format");
	if (!wants_recording(args))
		settle_reading(state, args);

	if (args->format == FORMAT_TABLE && !args->percent_limit_chosen)
		args->view.percent_limit = TABLE_PERCENT_LIMIT;
	if (args->format == FORMAT_TABLE && !args->graph_limit_chosen)
		args->view.graph.limit = TABLE_GRAPH_LIMIT;
	locks->parent = true;
	args->options.classes = locks->classes = locks->classes ?: LOCK_KERNEL_CLASSES;
	args->options.only_spinning = locks->only_spinning;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct arguments *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = &args->record;
		state->child_inputs[2] = &args->target;
		for (int i = 3; i < 8; i++)
			state->child_inputs[i] = &args->input;
		return 0;
	case 'g':
		args->options.paths = true;
		return 0;
	case 'o':
		args->output = arg;
		return 0;
	case OPT_PATH_LIMIT:
		args->view.graph.limit = option_percent(state, "--path-limit", arg, 100);
		args->graph_limit_chosen = true;
		return 0;
	case OPT_PERCENT_LIMIT:
		args->view.percent_limit = option_percent(state, "--percent-limit", arg, 100);
		args->percent_limit_chosen = true;
		return 0;
	case OPT_FORMAT:
		args->format = option_choice(state, "--format", arg, report_formats);
		return 0;
	case OPT_TUI:
	case OPT_STDIO:
		args->tui = key == OPT_TUI;
		return 0;
	case ARGP_KEY_SUCCESS:
		settle(state, args);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = {
	{ &record_event_argp, .group = 2 },
	{ &record_capture_argp, .group = 2 },
	{ &target_argp, .group = 3 },
	{ &input_file_argp, .group = 4 },
	{ &input_filter_argp, .group = 4 },
	{ &input_lock_argp, 0, "Locks (--locks is spin,sleep,wrapper unless it is given):", 5 },
	{ &input_spinning_argp, .group = 5 },
	{ &input_symbol_argp, 0, "Symbols:", 6 },
	{ 0 },
};

static const struct argp argp = {
	options,
	parse_option,
	"[[--] COMMAND [ARGUMENT...]]",
	"Name the kernel locks that cost time, with who waits for each, who holds it, and what the "
	"holder does meanwhile. With a target or a command it records, as 'lprof record --holders' "
	"does; otherwise it reads recordings, and merges them by name.\v"
	"Examples:\n"
	"  lprof locks -- ./workload\n"
	"  lprof locks -a --duration 10 -o locks.data\n"
	"  lprof locks -g -i locks.data\n"
	"  lprof locks -i perf.data --vmlinux vmlinux --format json",
	children,
};

static void show(struct arguments *args, const struct locks_report *report)
{
	const GPtrArray *advice = report->summary->advice;

	if (args->format == FORMAT_TABLE) {
		terminal_page();
		args->view.style = terminal_style();
		locks_print(report, &args->view, stdout);
		return;
	}
	for (unsigned int i = 0; i < advice->len; i++)
		say("%s", (char *)advice->pdata[i]);
	if (args->format == FORMAT_JSON)
		json_print(stdout, locks_json(report, &args->view));
	else
		locks_print_csv(report, &args->view, stdout);
}

static struct tui_setup browsing(const struct arguments *args)
{
	struct tui_setup setup = { .options.locks = args->input.options.locks,
				   .event = args->options.event,
				   .by_lock = true };

	if (args->percent_limit_chosen)
		setup.view.percent_limit = args->view.percent_limit;
	if (args->graph_limit_chosen)
		setup.view.graph.limit = args->view.graph.limit;
	sort_order_parse(SORT_DEFAULT, &setup.options.sort, NULL);
	return setup;
}

struct receiver {
	const struct arguments *args;
	struct locks_report *report;
	GError **error;
};

static void take_profile(const struct profile *profile, void *data)
{
	const struct receiver *receiver = data;
	struct tui_setup setup = browsing(receiver->args);
	g_autoptr(GPtrArray) profiles = g_ptr_array_new();

	g_ptr_array_add(profiles, (void *)profile);
	if (receiver->args->tui)
		tui_run(&setup, profiles, receiver->error);
	else
		locks_add(receiver->report, profile);
}

static bool record(struct arguments *args, struct locks_report *report, char **argv,
		   int *status_ret, GError **error)
{
	struct tui_setup setup = browsing(args);
	struct locks_job job = {
		.target = &args->target,
		.record = &args->record,
		.setup = { .path = args->output, .argv = argv },
		.reading = &args->input.options,
		.needs = args->tui ? tui_needs(&setup.options, true) : locks_needs(&args->options),
		.sink = take_profile,
		.data = &(struct receiver){ args, report, error },
	};

	if (args->format != FORMAT_TABLE)
		job.setup.command_output = WORKLOAD_TO_STDERR;
	return locks_record(&job, status_ret, error);
}

static bool read_inputs(const struct arguments *args, struct locks_report *report, GError **error)
{
	if (!args->input.names && !g_file_test("perf.data", G_FILE_TEST_EXISTS))
		return fail(error, "there is no perf.data to read; give a command or -a to record, "
				   "or name a recording with -i");

	g_autoptr(GPtrArray) paths = input_paths(&args->input, error);
	struct tui_setup setup = browsing(args);

	if (paths && args->tui)
		return tui_run_paths(&setup, paths, &args->input.options, error);
	return paths && locks_read(report, paths, &args->input.options, error);
}

static int locks_main(int argc, char **argv, GError **error)
{
	g_auto(Arguments) args = { 0 };
	int status = 0;

	record_options_init(&args.record);
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &args);

	g_autoptr(LocksReport) report = locks_create(&args.options);

	if (args.tui && !tui_check_terminal(error))
		return 0;
	if (wants_recording(&args) ? !record(&args, report, argv, &status, error)
				   : !read_inputs(&args, report, error))
		return 0;
	if (!args.tui) {
		locks_finish(report);
		show(&args, report);
	}
	return status;
}

const struct command locks_command = {
	"locks", "Name the contended kernel locks, who waits and who holds them", locks_main
};
