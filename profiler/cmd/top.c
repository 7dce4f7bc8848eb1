#include <unistd.h>

#include "profiler/cmd/input.h"
#include "profiler/cmd/record_options.h"
#include "profiler/cmd/target.h"
#include "profiler/tui/top.h"

#define NS_PER_S UINT64_C(1000000000)
#define DEFAULT_DEPTH 8
#define DEFAULT_ENTRIES 20
#define INTERVAL_MIN_NS (NS_PER_S / 10)

typedef struct top_args {
	struct record_options record;
	struct target target;
	struct input input;
	struct top_job job;
} TopArgs;

static void top_args_clear(struct top_args *args)
{
	record_options_clear(&args->record);
	target_clear(&args->target);
	input_clear(&args->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TopArgs, top_args_clear)

enum {
	OPT_ONLY_LOCKS = 0x200,
	OPT_ITERATIONS,
	OPT_STDIO,
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to show:", 1 },
	{ "only-locks", OPT_ONLY_LOCKS, NULL, 0, "Start ranked by lock time alone" },
	{ "sort", 's', "KEY,...", 0, "The sort keys, as in lprof report (default dso,symbol)" },
	{ "show-nr-samples", 'n', NULL, 0, "Add a column of sample counts" },
	{ "hide_kernel_symbols", 'K', NULL, 0, "Leave out samples in the kernel" },
	{ "hide_user_symbols", 'U', NULL, 0, "Leave out samples in user space" },
	{ "delay", 'd', "TIME", 0, "The time between refreshes (default 2s)" },
	{ "iterations", OPT_ITERATIONS, "N", 0, "Print N plain snapshots, and stop" },
	{ "stdio", OPT_STDIO, NULL, 0, "Print plain snapshots, as off a terminal" },
	{ "entries", 'E', "N", 0,
	  "The rows of a snapshot (default " G_STRINGIFY(DEFAULT_ENTRIES) "); 0 for all" },
	{ 0 },
};

static void settle(struct top_args *args)
{
	struct recording_options *reading = &args->input.options;
	struct record_options *record = &args->record;
	struct profile_options needs = { 0 };

	sort_order_needs(&args->job.report.sort, &needs);
	record->all_cgroups |= !!(needs.keys & KEY_CGROUP);
	record->holders |= !!(needs.keys & LOCK_KEYS);
	if (!record->call_graph) {
		record->call_graph = CALL_GRAPH_FP;
		record->depth = record->holders ? 0 : DEFAULT_DEPTH;
	}
	reading->lock_func = record->lock_func ? g_regex_ref(record->lock_func) : NULL;
	args->job.report.locks = reading->locks;
	reading->depth = record->depth;
	/* So that a file that does not fit is refused at the first sample, before any is shown. */
	reading->ordered = reading->symbols.kallsyms || reading->symbols.vmlinux;
	reading->live = true;
	reading->jobs = 1;
	reading->progress = NULL;
	args->job.stdio |= args->job.iterations || !isatty(STDIN_FILENO) ||
			   !isatty(STDOUT_FILENO) || !g_strcmp0(g_getenv("TERM"), "dumb");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top_args *args = state->input;
	void *inputs[] = { &args->input,  &args->target, &args->record, &args->record,
			   &args->record, &args->record, &args->input,	&args->input };
	GError *error = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		memcpy(state->child_inputs, inputs, sizeof(inputs));
		record_options_init(&args->record);
		sort_order_parse(SORT_DEFAULT, &args->job.report.sort, NULL);
		break;
	case OPT_ONLY_LOCKS:
		args->job.report.only_locks = true;
		args->input.options.locks.parent = true;
		break;
	case 's':
		sort_order_parse(arg, &args->job.report.sort, &error);
		option_check(state, "--sort", error);
		break;
	case 'n':
		args->job.view.sample_counts = true;
		break;
	case 'K':
		args->input.options.filter.hides_kernel = true;
		break;
	case 'U':
		args->input.options.filter.hides_user = true;
		break;
	case 'd':
		args->job.interval_ns = option_duration(state, "--delay", arg, NS_PER_S);
		if (args->job.interval_ns < INTERVAL_MIN_NS)
			argp_error(state, "--delay must be at least 100ms");
		break;
	case 'E':
		args->job.view.max_rows = option_integer(state, "--entries", arg, 0, INT_MAX);
		break;
	case OPT_ITERATIONS:
		args->job.iterations = option_integer(state, "--iterations", arg, 1, INT64_MAX);
		break;
	case OPT_STDIO:
		args->job.stdio = true;
		break;
	case ARGP_KEY_SUCCESS:
		if (args->input.options.filter.hides_kernel &&
		    args->input.options.filter.hides_user)
			argp_error(state,
				   "-K and -U together leave nothing to show; give one of them");
		settle(args);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"[-- COMMAND [ARG...]]",
	"Show the report live, for the whole system or any target. Press h for the keys. Off a "
	"terminal it prints plain snapshots. It keeps chains of --depth 8 unless told otherwise."
	"\vExamples:\n"
	"  lprof top --lock-parent\n"
	"  lprof top --only-locks --locks all -p 1234\n"
	"  lprof top --lock-parent -d 10 --iterations 6 > minute.txt",
	(const struct argp_child[]){
		{ &input_class_argp, 0, "Locks:", 1 },
		{ &target_argp, 0, NULL, 2 },
		{ &record_event_argp, 0, "Events:", 3 },
		{ &record_chain_argp, 0, "Call chains:", 4 },
		{ &record_capture_argp, 0, "Capture:", 5 },
		{ &record_aggregate_argp, 0, NULL, 5 },
		{ &input_filter_argp, 0, "Filters:", 6 },
		{ &input_symbol_argp, 0, "Symbols:", 7 },
		{ 0 },
	},
};

static int top_main(int argc, char **argv, GError **error)
{
	g_auto(TopArgs) args = {
		.job = { &args.record, &args.target, &args.input.options,
			 .view = { .one_line = true, .max_rows = DEFAULT_ENTRIES },
			 .interval_ns = 2 * NS_PER_S },
	};

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &args);
	return top_run(&args.job, error);
}

const struct command top_command = { "top", "Show the report live", top_main };
