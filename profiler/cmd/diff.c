#include "profiler/cmd/compare.h"
#include "profiler/compare/diff/print.h"
#include "profiler/compare/load.h"
#include "profiler/output/terminal.h"

struct arguments {
	struct compare_arguments compare;
	const char *paths[SIDES];
	struct symbol_options symbols[SIDES];
	struct gate gate;
};

enum {
	OPT_FAIL = 0x400,
	OPT_FAIL_SLOWDOWN,
	OPT_MIN_DETECTABLE,
	OPT_MAX_BOOTS,
	/* Each takes one key for each side. */
	OPT_KALLSYMS,
	OPT_VMLINUX = OPT_KALLSYMS + SIDES,
	OPT_SYMFS = OPT_VMLINUX + SIDES,
};

static const struct argp_option options[] = {
	{ .doc = "For scripts and git bisect:", .group = GROUP_COMPARISON + 1 },
	{ "fail-on-regression", OPT_FAIL, "POINTS", OPTION_ARG_OPTIONAL,
	  "Exit with 3 on a confirmed regression, of at least POINTS percent of a base run if "
	  "given, or with 125 if the runs cannot be judged" },
	{ "fail-on-slowdown", OPT_FAIL_SLOWDOWN, "PERCENT", OPTION_ARG_OPTIONAL,
	  "The same for a confirmed fall in throughput, of at least PERCENT if given" },
	{ "min-detectable", OPT_MIN_DETECTABLE, "RATIO", 0,
	  "If those find nothing, exit with 125 unless the runs could have detected a change of "
	  "RATIO times in all lock time" },
	{ "max-boots", OPT_MAX_BOOTS, "N", 0,
	  "Test as one of several looks, made after each of at most N boots a side, and exit with "
	  "4 while the verdict is not clear" },

	{ .doc = "Each side's symbols, for recordings made by perf:", .group = GROUP_SYMBOLS + 1 },
	{ "base-kallsyms", OPT_KALLSYMS + BASE, "FILE", 0, "--kallsyms for the base side" },
	{ "new-kallsyms", OPT_KALLSYMS + NEW, "FILE", 0, "--kallsyms for the new side" },
	{ "base-vmlinux", OPT_VMLINUX + BASE, "FILE", 0, "--vmlinux for the base side" },
	{ "new-vmlinux", OPT_VMLINUX + NEW, "FILE", 0, "--vmlinux for the new side" },
	{ "base-symfs", OPT_SYMFS + BASE, "DIR", 0, "--symfs for the base side" },
	{ "new-symfs", OPT_SYMFS + NEW, "DIR", 0, "--symfs for the new side" },
	{ 0 },
};

/* "2" or "2x". */
static double parse_ratio(struct argp_state *state, const char *option, const char *arg)
{
	g_autofree char *number = g_strndup(arg, strlen(arg) - g_str_has_suffix(arg, "x"));
	double ratio = option_number(state, option, number, 1, DETECTABLE_MAX - 1);

	if (ratio == 1)
		argp_error(state, "%s takes a ratio above 1, such as 1.5", option);
	return ratio;
}

static void check_arguments(struct argp_state *state, struct arguments *arguments)
{
	struct compare_arguments *compare = &arguments->compare;
	const struct gate *gate = &arguments->gate;

	if (state->arg_num > SIDES && gate->on_regression && !gate->points)
		argp_error(state, "give only BASE and NEW; POINTS needs its '=', as in "
				  "--fail-on-regression=2");
	else if (state->arg_num > SIDES && gate->on_slowdown && !gate->slowdown)
		argp_error(state, "give only BASE and NEW; PERCENT needs its '=', as in "
				  "--fail-on-slowdown=5");
	else if (state->arg_num != SIDES)
		argp_error(state,
			   "give BASE and NEW, each a recording, a folder of runs or a run table%s",
			   state->arg_num > SIDES ? "; lprof trend takes more" : "");
	else if (!strcmp(arguments->paths[BASE], "-") && !strcmp(arguments->paths[NEW], "-"))
		argp_error(state, "only one side can come from standard input");
	else if (gate->min_detectable && !gate->on_regression && !gate->on_slowdown)
		argp_error(state,
			   "--min-detectable needs --fail-on-regression or --fail-on-slowdown");

	compare->options.only_changes = !compare->limited && compare->format <= FORMAT_MARKDOWN &&
					!compare->input.options.filter.symbols;
	compare->options.lock_parent = compare->input.options.locks.parent ||
				       compare->input.options.locks.only_spinning ||
				       sort_order_find(&compare->options.sort, "lockname") >= 0;
	compare->options.holders = true;
	compare->options.stacks = compare->format == FORMAT_HTML;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct gate *gate = &arguments->gate;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->compare;
		break;
	case OPT_FAIL:
		gate->on_regression = true;
		gate->points = arg ? option_percent(state, "--fail-on-regression", arg, 1e6) : 0;
		break;
	case OPT_FAIL_SLOWDOWN:
		gate->on_slowdown = true;
		gate->slowdown = arg ? option_percent(state, "--fail-on-slowdown", arg, 100) : 0;
		break;
	case OPT_MIN_DETECTABLE:
		gate->min_detectable = parse_ratio(state, "--min-detectable", arg);
		break;
	case OPT_MAX_BOOTS:
		arguments->compare.options.planned_repeats =
			option_integer(state, "--max-boots", arg, 2, 1000);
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
	       "a recording, a folder of repeated runs or a run table. By default it tests the "
	       "share of each function, or with --lock-parent of each spinlock's caller, and the "
	       "total of each other class of kernel locks. Recordings of lock contention are "
	       "compared by the time that each caller waited. Tables show only the rows that "
	       "changed, and the largest that may have.\v"
	       "Examples:\n"
	       "  lprof record -g --depth 2 --repeat 5 -o old -- ./workload\n"
	       "  lprof diff --lock-parent old/ new/\n"
	       "  lprof diff --sort lockname --normalize work old/ new/\n"
	       "  lprof diff --lock-parent --fail-on-regression --fail-on-slowdown=5 old new\n"
	       "  lprof diff --lock-parent --format html old/ new/ > diff.html",
	.children = (const struct argp_child[]){ { &compare_argp }, { 0 } },
};

static struct set_input side_input(const struct arguments *arguments, enum side side)
{
	struct set_input input = { arguments->paths[side], side_names[side],
				   arguments->compare.input.options };
	const struct symbol_options *own = &arguments->symbols[side];
	struct symbol_options *symbols = &input.reading.symbols;

	if (own->kallsyms || own->vmlinux) {
		symbols->kallsyms = own->kallsyms;
		symbols->vmlinux = own->vmlinux;
	}
	symbols->symfs = own->symfs ?: symbols->symfs;
	return input;
}

static const struct study_printers printers = {
	diff_print_table, diff_print_markdown, diff_json, diff_print_csv, html_write_diff,
};

static int run_diff(int argc, char **argv, GError **error)
{
	g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct arguments arguments = { .compare.options.aliases = aliases };
	struct compare_arguments *compare = &arguments.compare;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);

	struct set_input inputs[SIDES] = { side_input(&arguments, BASE),
					   side_input(&arguments, NEW) };
	g_autoptr(Study) diff = study_load(inputs, SIDES, NULL, &compare->options, notes, error);

	input_clear(&compare->input);
	if (!diff)
		return arguments.gate.on_regression || arguments.gate.on_slowdown
			       ? GATE_CANNOT_JUDGE
			       : 0;
	say_notes(notes);
	compare_print(diff, compare->format, &printers);

	enum gate_result result = gate_judge(&arguments.gate, diff, error);

	g_ptr_array_set_size(notes, 0);
	if (result == GATE_PASSED)
		gate_explain_pass(&arguments.gate, diff, notes);
	say_notes(notes);
	return result;
}

const struct command diff_command = {
	"diff",
	"Compare two builds, and tell changes from noise",
	run_diff,
};
