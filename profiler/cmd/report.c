#include "profiler/cmd/input.h"
#include "profiler/model/count/profiles.h"
#include "profiler/output/terminal.h"
#include "profiler/report/print.h"
#include "profiler/tui/tui.h"

#define TABLE_GRAPH_LIMIT 0.5

struct report_args {
	struct input *input;
	struct report_options options;
	struct report_view view;
	enum report_format format;
	bool graph, header, header_only, tui;
	bool graph_limit_chosen, sort_chosen;
};

enum {
	OPT_FORMAT = 0x100,
	OPT_ONLY_LOCKS,
	OPT_CHILDREN,
	OPT_NO_CHILDREN,
	OPT_PERCENT_LIMIT,
	OPT_PERCENTAGE,
	OPT_TIME_QUANTUM,
	OPT_HEADER,
	OPT_HEADER_ONLY,
	OPT_SOURCE_DIR,
	OPT_TUI,
	OPT_STDIO,
};

static const struct argp_option options[] = {
	{ "sort", 's', "KEY,...", 0, "What makes a row: {keys} (default dso,symbol)" },
	{ "only-locks", OPT_ONLY_LOCKS, NULL, 0, "Rank by lock time alone; implies --lock-parent" },
	{ "call-graph", 'g', "ORDER", OPTION_ARG_OPTIONAL,
	  "Show a tree under each row, starting at the callee (the row) or at the outermost "
	  "caller; or none. flat or folded lists whole paths instead, and count or period replaces "
	  "their percentages. A number is the least percentage to show, as in -g caller,2" },
	{ "inverted", 'G', NULL, 0, "The same as -g caller" },
	{ "children", OPT_CHILDREN, NULL, 0,
	  "Also add up the time of the functions that each row calls" },
	{ "no-children", OPT_NO_CHILDREN, NULL, 0, "Do not (the default)" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "PERCENT", 0, "Leave out smaller rows" },
	{ "show-nr-samples", 'n', NULL, 0, "Add a column of sample counts" },
	{ "fields", 'F', "FIELD,...", 0,
	  "The table's columns: overhead, overhead_children, sample, period and sort keys. After a "
	  "+ they add to the usual ones" },
	{ "percentage", OPT_PERCENTAGE, "BASE", 0,
	  "Shares are relative, to the samples that pass the filters (the default), or absolute" },
	{ "time-quantum", OPT_TIME_QUANTUM, "TIME", 0,
	  "The span of a row under --sort time (default 100ms)" },
	{ "quiet", 'q', NULL, 0, "Print the rows alone, without titles, notes or warnings" },
	{ "header", OPT_HEADER, NULL, 0, "Describe the recorded machine first" },
	{ "header-only", OPT_HEADER_ONLY, NULL, 0, "Describe it, and show no rows" },
	{ "format", OPT_FORMAT, "FORMAT", 0, "table (the default), json or csv" },
	{ "source-dir", OPT_SOURCE_DIR, "DIR", 0,
	  "Where to find the text of --sort srcline's lines" },
	{ "tui", OPT_TUI, NULL, 0, "Browse the report in the terminal; h lists the keys" },
	{ "stdio", OPT_STDIO, NULL, OPTION_HIDDEN },
	{ 0 },
};

/* In the order of enum graph_layout and enum graph_value. The last is what lprof always does. */
static const char *const graph_words[] = { "callee", "caller",	 "none",    "graph",
					   "flat",   "folded",	 "percent", "period",
					   "count",  "function", NULL };

/* As in perf, the value is optional and may still be a word of its own. So may a recording. */
static const char *graph_value(struct argp_state *state)
{
	const char *next = state->next < state->argc ? state->argv[state->next] : "-";
	bool is_path =
		strchr(next, '/') || strstr(next, ".data") || g_file_test(next, G_FILE_TEST_EXISTS);

	if (*next == '-' || (is_path && !g_strv_contains(graph_words, next)))
		return "";
	return state->argv[state->next++];
}

static void parse_graph(struct argp_state *state, const char *arg)
{
	enum {
		CALLEE,
		CALLER,
		NONE,
		LAYOUTS,
		VALUES = LAYOUTS + LAYOUT_FOLDED + 1,
		FUNCTION = VALUES + GRAPH_COUNT + 1
	};
	struct report_args *args = state->input;
	g_auto(GStrv) parts = g_strsplit(arg, ",", -1);
	unsigned int numbers = 0;

	args->graph = true;
	for (char **part = parts; *part; part++) {
		if (g_ascii_isdigit(**part) || **part == '.') {
			if (numbers++)
				argp_error(state, "-g takes one number, the least percentage to "
						  "show; --depth shortens the chains");
			args->view.graph.limit = option_percent(state, "-g", *part, 100);
			args->graph_limit_chosen = true;
			continue;
		}

		unsigned int word = option_choice(state, "-g", *part, graph_words);

		if (word == NONE)
			args->graph = false;
		else if (word < NONE)
			args->options.graph = word == CALLEE ? GRAPH_CALLERS : GRAPH_CALLEES;
		else if (word < VALUES)
			args->view.graph.layout = word - LAYOUTS;
		else if (word < FUNCTION)
			args->view.graph.value = word - VALUES;
	}
}

/* As in perf, the keys among the fields make the rows, unless --sort does. */
static void settle_fields(struct report_args *args)
{
	const struct report_fields *fields = &args->view.fields;
	struct sort_order order = { 0 };

	if (args->sort_chosen || !fields->replace)
		order = args->options.sort;
	report_fields_extend_order(fields, &order);
	if (order.count)
		args->options.sort = order;
	args->options.children |=
		report_fields_have(fields, (struct report_field){ .measure = MEASURE_CHILDREN });
}

static void settle(struct argp_state *state, struct report_args *args)
{
	struct report_options *report = &args->options;
	struct recording_options *reading = &args->input->options;

	settle_fields(args);
	reading->filter.weighs_all = report->absolute;
	if (!args->graph)
		report->graph = GRAPH_NONE;
	else if (!report->graph)
		report->graph = report->children ? GRAPH_CALLEES : GRAPH_CALLERS;
	if (report->graph && args->format == FORMAT_CSV)
		argp_error(state,
			   "CSV cannot hold call graphs; use --format json, or leave out -g");

	if (!args->graph_limit_chosen)
		args->view.graph.limit = args->view.percent_limit
						 ?: args->format == FORMAT_TABLE ? TABLE_GRAPH_LIMIT
										 : 0;
	report->only_locks |= reading->locks.only_spinning;
	reading->locks.parent |= report->only_locks;
	report->locks = reading->locks;
	if (args->tui && (args->format != FORMAT_TABLE || args->header_only))
		argp_error(state,
			   "--tui shows the table itself; leave out --format and --header-only");
	if (!report->graph && !args->tui)
		reading->inlines = INLINES_NONE;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const bases[] = { "relative", "absolute", NULL };
	struct report_args *args = state->input;
	GError *error = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = args->input;
		sort_order_parse(SORT_DEFAULT, &args->options.sort, NULL);
		break;
	case 's':
		sort_order_parse(arg, &args->options.sort, &error);
		option_check(state, "--sort", error);
		args->sort_chosen = true;
		break;
	case 'F':
		report_fields_parse(arg, &args->view.fields, &error);
		option_check(state, "--fields", error);
		break;
	case 'q':
		args->view.quiet = true;
		break;
	case OPT_PERCENTAGE:
		args->options.absolute = option_choice(state, "--percentage", arg, bases);
		break;
	case OPT_TIME_QUANTUM:
		args->options.time_quantum_ns =
			option_duration(state, "--time-quantum", arg, 1000000000);
		if (args->options.time_quantum_ns < 1000)
			argp_error(state, "--time-quantum must be at least 1us");
		break;
	case 'g':
		parse_graph(state, arg ?: graph_value(state));
		break;
	case 'G':
		parse_graph(state, "caller");
		break;
	case 'n':
		args->view.sample_counts = true;
		break;
	case OPT_ONLY_LOCKS:
		args->options.only_locks = true;
		break;
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		args->options.children = key == OPT_CHILDREN;
		break;
	case OPT_PERCENT_LIMIT:
		args->view.percent_limit = option_percent(state, "--percent-limit", arg, 100);
		break;
	case OPT_HEADER_ONLY:
		args->header_only = true;
		break;
	case OPT_HEADER:
		args->header = true;
		break;
	case OPT_FORMAT:
		args->format = option_choice(state, "--format", arg, report_formats);
		break;
	case OPT_SOURCE_DIR:
		args->options.source_dir = input_folder(state, "--source-dir", arg);
		break;
	case OPT_TUI:
	case OPT_STDIO:
		args->tui = key == OPT_TUI;
		break;
	case ARGP_KEY_ARG:
		input_add(args->input, arg);
		break;
	case ARGP_KEY_END:
		settle(state, args);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"[FILE...]",
	"Show where the samples fell, and whose locks they waited for. Several recordings, or a "
	"folder of runs, are merged by name."
	"\vExamples:\n"
	"  lprof report --lock-parent\n"
	"  lprof report --only-locks --locks all -g\n"
	"  lprof report --only-locks --sort srcline --vmlinux vmlinux\n"
	"  lprof report -i old.data --kallsyms old.kallsyms --format json",
	(const struct argp_child[]){ { &input_spinning_argp }, { &input_argp }, { 0 } },
	.help_filter = input_help_keys,
};

/* What is kept of the recordings. */
struct findings {
	struct report *report;
	GPtrArray *notes;
	GString *headers; /* NULL without --header */
};

static void add_profile(const struct profile *profile, void *data)
{
	struct recording *recording = profile_recording(profile);
	struct findings *findings = data;

	report_add(findings->report, profile);
	notes_merge(findings->notes, recording_notes(recording));
	if (findings->headers)
		header_append(findings->headers, recording);
}

static void print_headers(const GPtrArray *paths, GError **error)
{
	const struct recording_options reading = { 0 };
	g_autoptr(GString) headers = g_string_new(NULL);

	for (unsigned int i = 0; i < paths->len; i++) {
		g_autoptr(Recording) recording = recording_open(paths->pdata[i], &reading, error);

		if (!recording)
			return;
		/* A pipe may describe itself last. */
		while (!recording_source_stats(recording)->bytes_total && recording_next(recording))
			continue;
		header_append(headers, recording);
	}
	fputs(headers->str, stdout);
}

static int report_main(int argc, char **argv, GError **error)
{
	g_auto(Input) input = { .options.inlines = INLINES_IF_CHEAP };
	struct report_args args = { .input = &input };

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &args);
	input.options.filter.by_callers = args.options.children;

	g_autoptr(GPtrArray) paths = input_paths(&input, error);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Report) report = report_create(&args.options);
	g_autoptr(GString) headers = g_string_new(NULL);
	struct profile_options needs = report_needs(&args.options);
	struct findings findings = { report, notes, args.header ? headers : NULL };

	if (paths && args.tui) {
		if (tui_check_terminal(error))
			tui_run_paths(
				&(struct tui_setup){ .options = args.options, .view = args.view },
				paths, &input.options, error);
		return 0;
	}
	if (paths && args.header_only)
		print_headers(paths, error);
	if (!paths || args.header_only ||
	    !profiles_read(paths, &input.options, &needs, add_profile, &findings, error))
		return 0;
	report_finish(report);
	if (!args.view.quiet)
		say_notes(notes);

	if (args.format == FORMAT_TABLE) {
		terminal_page();
		fputs(headers->str, stdout);
		args.view.style = terminal_style();
		report_print(report, &args.view, stdout);
		return 0;
	}
	fputs(headers->str, stderr);
	for (unsigned int i = 0; i < report->advice->len && !args.view.quiet; i++)
		say("%s", (char *)report->advice->pdata[i]);
	if (args.format == FORMAT_JSON)
		json_print(stdout, report_json(report, &args.view));
	else
		report_print_csv(report, &args.view, stdout);
	return 0;
}

const struct command report_command = {
	"report", "Show where the samples fell, and whose locks they waited for", report_main
};
