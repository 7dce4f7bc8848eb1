#include "profiler/compare/trend/trend.h"
#include "profiler/cmd/compare.h"
#include "profiler/compare/load.h"
#include "profiler/output/terminal.h"

#define READABLE_PERCENT_LIMIT 1

struct arguments {
	struct compare_arguments compare;
	const char *label;
	char **paths;
	unsigned int count;
};

enum {
	OPT_BY = 0x400,
};

static const struct argp_option options[] = {
	{ "by", OPT_BY, "LABEL", 0,
	  "Make a set of the runs with each value of this label: one of record --label, kernel or "
	  "host",
	  GROUP_COMPARISON },
	{ 0 },
};

static void check_arguments(struct argp_state *state, struct arguments *arguments)
{
	struct compare_arguments *compare = &arguments->compare;
	unsigned int from_stdin = 0;

	for (unsigned int i = 0; i < arguments->count; i++)
		from_stdin += !strcmp(arguments->paths[i], "-");
	if (arguments->count < (arguments->label ? 1 : 2))
		argp_error(state,
			   "give two or more sets of runs in order, or --by LABEL and the runs");
	if (from_stdin > 1)
		argp_error(state, "only one set can come from standard input");
	if (!compare->limited && compare->format <= FORMAT_MARKDOWN)
		compare->options.percent_limit = READABLE_PERCENT_LIMIT;
	compare->options.lock_parent = compare->options.prefer_locknames = true;
	compare->options.prefer_work = !compare->normalized;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->compare;
		break;
	case OPT_BY:
		arguments->label = arg;
		break;
	case ARGP_KEY_ARGS:
		arguments->paths = state->argv + state->next;
		arguments->count = state->argc - state->next;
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
	.args_doc = "SET...\n--by LABEL RUNS...",
	.doc = "Show throughput and each lock across many builds or thread counts, and name the "
	       "step at which each changed. A SET is a folder of runs, a run table or one "
	       "recording. By default it covers all kernel lock classes, by lock name if the runs "
	       "have names, "
	       "and for each operation if they have a count. Tables hide unchanged rows under 1%.\v"
	       "Examples:\n"
	       "  lprof trend v6.1/ v6.6/ v6.12/\n"
	       "  lprof record -g --depth 2 --repeat 5 --label threads=4 -o runs -- ./load 4\n"
	       "  lprof trend --by threads runs/\n"
	       "  lprof trend --by kernel --format html fleet.csv > trend.html",
	.children = (const struct argp_child[]){ { &compare_argp }, { 0 } },
};

static const struct study_printers printers = {
	trend_print_table, trend_print_markdown, trend_json, trend_print_csv, html_write_trend,
};

static int run_trend(int argc, char **argv, GError **error)
{
	g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct arguments arguments = { .compare.options.aliases = aliases };
	struct compare_arguments *compare = &arguments.compare;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);

	g_autofree struct set_input *inputs = g_new(struct set_input, arguments.count);

	for (unsigned int i = 0; i < arguments.count; i++)
		inputs[i] = (struct set_input){ arguments.paths[i], NULL, compare->input.options };

	g_autoptr(Study) trend = study_load(inputs, arguments.count, arguments.label,
					    &compare->options, notes, error);

	if (trend) {
		say_notes(notes);
		compare_print(trend, compare->format, &printers);
	}
	input_clear(&compare->input);
	return 0;
}

const struct command trend_command = {
	"trend",
	"Follow throughput and locks across many builds or thread counts",
	run_trend,
};
