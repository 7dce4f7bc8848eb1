#include <unistd.h>

#include "profiler/cmd/input.h"
#include "profiler/compare/diff_print.h"
#include "profiler/compare/keys.h"
#include "profiler/compare/load.h"
#include "profiler/output/terminal.h"

#define EXIT_REGRESSED 3
#define EXIT_CANNOT_JUDGE 125 /* what git bisect run skips */
#define BOOT_NOISE_PERCENT 10
#define READABLE_PERCENT_LIMIT 0.1

enum format {
	FORMAT_TABLE,
	FORMAT_MARKDOWN,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,
};

static const char *const format_names[] = { "table", "markdown", "json", "csv", "html", NULL };

struct arguments {
	struct input *input;
	const char *paths[SIDES];
	struct symbol_options symbols[SIDES];
	struct compare_options options;
	enum format format;
	bool limited, fail_on_regression;
	double points;
};

enum {
	OPT_NORMALIZE = 0x400,
	OPT_ALIAS,
	OPT_BOOT_NOISE,
	OPT_FAIL,
	OPT_FORMAT,
	OPT_PERCENT_LIMIT,
	/* Each takes one key for each side. */
	OPT_KALLSYMS,
	OPT_VMLINUX = OPT_KALLSYMS + SIDES,
	OPT_SYMFS = OPT_VMLINUX + SIDES,
};

static const struct argp_option options[] = {
	{ .doc = "Comparison:", .group = 1 },
	{ "normalize", OPT_NORMALIZE, "share|time|work", 0,
	  "Test the share of non-idle time (default), the time in a run, or the time for each "
	  "operation that record --work counted" },
	{ "event", 'e', "NAME", 0,
	  "Compare this event, or lock-waits (default: the first that all runs have)" },
	{ "alias", OPT_ALIAS, "OLD=NEW", 0, "Rename a function on the base side; may be repeated" },
	{ "boot-noise", OPT_BOOT_NOISE, "PERCENT", 0,
	  "The spread between boots to assume when a side has only one (default: 10)" },
	{ "fail-on-regression", OPT_FAIL, "POINTS", OPTION_ARG_OPTIONAL,
	  "Exit with 3 on a confirmed regression, of at least POINTS percent of a base run if "
	  "given, or with 125 if the runs cannot be judged" },

	{ .doc = "Output:", .group = 3 },
	{ "format", OPT_FORMAT, "FORMAT", 0, "table (default), markdown, json, csv or html" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "PERCENT", 0,
	  "Hide smaller rows unless their change is confirmed (default: 0.1 for table and "
	  "markdown, else 0)" },

	{ .doc = "Each side's symbols, for recordings made by perf:", .group = 7 },
	{ "base-kallsyms", OPT_KALLSYMS + BASE, "FILE", 0, "--kallsyms for the base side" },
	{ "new-kallsyms", OPT_KALLSYMS + NEW, "FILE", 0, "--kallsyms for the new side" },
	{ "base-vmlinux", OPT_VMLINUX + BASE, "FILE", 0, "--vmlinux for the base side" },
	{ "new-vmlinux", OPT_VMLINUX + NEW, "FILE", 0, "--vmlinux for the new side" },
	{ "base-symfs", OPT_SYMFS + BASE, "DIR", 0, "--symfs for the base side" },
	{ "new-symfs", OPT_SYMFS + NEW, "DIR", 0, "--symfs for the new side" },
	{ 0 },
};

static const struct argp_child children[] = {
	{ &input_lock_argp, 0, "Locks:", 2 },
	{ &input_filter_argp, 0, "Filters:", 4 },
	{ &input_task_argp, 0, "Filters by task and CPU:", 5 },
	{ &input_symbol_argp, 0, "Symbols:", 6 },
	{ 0 },
};

static void parse_alias(struct argp_state *state, const char *arg, GHashTable *aliases)
{
	g_auto(GStrv) names = g_strsplit(arg, "=", 2);
	g_autofree char *safe = text_safe(arg);

	if (g_strv_length(names) < 2 || !*g_strstrip(names[0]) || !*g_strstrip(names[1]))
		argp_error(state, "--alias takes OLD=NEW, not '%s'", safe);

	const char *old = stable_name(names[0]), *new = stable_name(names[1]);
	const char *earlier = g_hash_table_lookup(aliases, old);

	if (earlier && earlier != new)
		argp_error(state, "--alias '%s' renames a function that another --alias renamed",
			   safe);
	g_hash_table_insert(aliases, (char *)old, (char *)new);
}

/* "10" or "10%". */
static double parse_percent(struct argp_state *state, const char *option, const char *arg,
			    double max)
{
	g_autofree char *number = g_strndup(arg, strlen(arg) - g_str_has_suffix(arg, "%"));

	return option_number(state, option, number, 0, max);
}

static void check_arguments(struct argp_state *state, struct arguments *arguments)
{
	if (state->arg_num > SIDES && arguments->fail_on_regression && !arguments->points)
		argp_error(state, "give only BASE and NEW; POINTS needs its '=', as in "
				  "--fail-on-regression=2");
	else if (state->arg_num != SIDES)
		argp_error(state, "give BASE and NEW, each a recording or a folder of runs");
	else if (!strcmp(arguments->paths[BASE], "-") && !strcmp(arguments->paths[NEW], "-"))
		argp_error(state, "only one side can come from standard input");
	if (!arguments->limited && arguments->format <= FORMAT_MARKDOWN)
		arguments->options.percent_limit = READABLE_PERCENT_LIMIT;
	arguments->options.lock_parent = arguments->input->options.locks.parent;
	arguments->options.stacks = arguments->format == FORMAT_HTML;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		for (int i = 0; children[i].argp; i++)
			state->child_inputs[i] = arguments->input;
		break;
	case OPT_NORMALIZE:
		arguments->options.normalize =
			option_choice(state, "--normalize", arg, normalize_names);
		break;
	case 'e':
		arguments->options.event = arg;
		break;
	case OPT_ALIAS:
		parse_alias(state, arg, arguments->options.aliases);
		break;
	case OPT_BOOT_NOISE:
		arguments->options.boot_noise =
			parse_percent(state, "--boot-noise", arg, 100) / 100;
		break;
	case OPT_FAIL:
		arguments->fail_on_regression = true;
		arguments->points =
			arg ? parse_percent(state, "--fail-on-regression", arg, 1e6) : 0;
		break;
	case OPT_FORMAT:
		arguments->format = option_choice(state, "--format", arg, format_names);
		break;
	case OPT_PERCENT_LIMIT:
		arguments->limited = true;
		arguments->options.percent_limit =
			parse_percent(state, "--percent-limit", arg, 100);
		break;
	case OPT_KALLSYMS + BASE:
	case OPT_KALLSYMS + NEW:
		arguments->symbols[key - OPT_KALLSYMS].kallsyms = arg;
		break;
	case OPT_VMLINUX + BASE:
	case OPT_VMLINUX + NEW:
		arguments->symbols[key - OPT_VMLINUX].vmlinux = arg;
		break;
	case OPT_SYMFS + BASE:
	case OPT_SYMFS + NEW:
		arguments->symbols[key - OPT_SYMFS].symfs = arg;
		break;
	case ARGP_KEY_ARG:
		if (state->arg_num < SIDES)
			arguments->paths[state->arg_num] = arg;
		break;
	case ARGP_KEY_END:
		check_arguments(state, arguments);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.args_doc = "BASE NEW",
	.doc = "Compare two builds, and tell changes from run-to-run noise. BASE and NEW are each "
	       "a recording or a folder of repeated runs. Recordings of lock contention are "
	       "compared by the time that each caller waited.\v"
	       "Examples:\n"
	       "  lprof record -g --depth 2 --repeat 5 -o old -- ./workload\n"
	       "  lprof diff --lock-parent old/ new/\n"
	       "  lprof diff --lock-parent --alias close_fd=file_close_fd old/ new/\n"
	       "  lprof diff --lock-parent --normalize work --fail-on-regression=1 old/ new/\n"
	       "  lprof diff --lock-parent --format html old/ new/ > diff.html",
	.children = children,
};

static struct set_input side_input(const struct arguments *arguments, enum side side)
{
	struct set_input input = { arguments->paths[side], arguments->input->options };
	const struct symbol_options *own = &arguments->symbols[side];
	struct symbol_options *symbols = &input.reading.symbols;

	if (own->kallsyms || own->vmlinux) {
		symbols->kallsyms = own->kallsyms;
		symbols->vmlinux = own->vmlinux;
	}
	symbols->symfs = own->symfs ?: symbols->symfs;
	return input;
}

static void print_diff(const struct study *diff, enum format format)
{
	struct table_style style = terminal_style();

	/* The table has its warnings too, but one that is redirected may not be read. */
	if (format != FORMAT_TABLE || !isatty(STDOUT_FILENO))
		say_notes(diff->warnings);

	switch (format) {
	case FORMAT_TABLE:
		terminal_page();
		diff_print_table(diff, &style, stdout);
		break;
	case FORMAT_MARKDOWN:
		diff_print_markdown(diff, stdout);
		break;
	case FORMAT_JSON:
		json_print(stdout, diff_json(diff));
		break;
	case FORMAT_CSV:
		say_notes(diff->notes);
		diff_print_csv(diff, stdout);
		break;
	case FORMAT_HTML:
		html_write_diff(diff, stdout);
		break;
	}
}

static int judge(const struct study *diff, double points, GError **error)
{
	if (diff->unjudged) {
		fail(error, "cannot judge: %s", diff->unjudged);
		return EXIT_CANNOT_JUDGE;
	}
	if (!diff_has_regression(diff, points))
		return 0;
	fail(error, "a regression is confirmed");
	return EXIT_REGRESSED;
}

static int run_diff(int argc, char **argv, GError **error)
{
	g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_auto(Input) input = { 0 };
	struct arguments arguments = {
		.input = &input,
		.options = { .boot_noise = BOOT_NOISE_PERCENT / 100.0, .aliases = aliases },
	};

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);

	struct set_input inputs[SIDES] = { side_input(&arguments, BASE),
					   side_input(&arguments, NEW) };
	g_autoptr(Study) diff = study_load(inputs, &arguments.options, notes, error);

	if (!diff)
		return arguments.fail_on_regression ? EXIT_CANNOT_JUDGE : 0;
	say_notes(notes);
	print_diff(diff, arguments.format);
	return arguments.fail_on_regression ? judge(diff, arguments.points, error) : 0;
}

const struct command diff_command = {
	"diff",
	"Compare two builds, and tell changes from noise",
	run_diff,
};
