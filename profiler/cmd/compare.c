#include "profiler/cmd/compare.h"

#include <unistd.h>

#include "profiler/output/terminal.h"

#define BOOT_NOISE_PERCENT 10

static const char *const format_names[] = { "table", "markdown", "json", "csv", "html", NULL };

enum {
	OPT_NORMALIZE = 0x500,
	OPT_BOOT_NOISE,
	OPT_ALIAS,
	OPT_FORMAT,
	OPT_PERCENT_LIMIT,
};

static const struct argp_option options[] = {
	{ .doc = "Comparison:", .group = GROUP_COMPARISON },
	{ "normalize", OPT_NORMALIZE, "share|time|work", 0,
	  "Test the share of non-idle time, the time in a run, or the time for each operation that "
	  "record --work or --rate counted" },
	{ "sort", 's', "KEY,...", 0,
	  "What a row is: lockname, symbol, or other keys of report --sort" },
	{ "event", 'e', "NAME", 0,
	  "Compare this event, or lock-waits (default: the first that all runs have)" },
	{ "boot-noise", OPT_BOOT_NOISE, "PERCENT", 0,
	  "The spread between boots to assume when runs come from only one (default: 10)" },
	{ "alias", OPT_ALIAS, "OLD=NEW", 0,
	  "Give a function or a lock the name that it has in the last build; may be repeated" },

	{ .doc = "Output:", .group = GROUP_OUTPUT },
	{ "format", OPT_FORMAT, "FORMAT", 0, "table (default), markdown, json, csv or html" },
	{ "percent-limit", OPT_PERCENT_LIMIT, "PERCENT", 0,
	  "Show the rows with at least this share, and those whose change is confirmed" },
	{ 0 },
};

static error_t share_input(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = state->child_inputs[1] = state->input;
	return ARGP_ERR_UNKNOWN;
}

/* Two parsers under one heading. */
static const struct argp lock_argp = {
	.parser = share_input,
	.children = (const struct argp_child[]){ { &input_lock_argp },
						 { &input_spinning_argp },
						 { 0 } },
};

static const struct argp_child children[] = {
	{ &lock_argp, 0, "Locks:", GROUP_LOCKS },
	{ &input_filter_argp, 0, "Filters:", GROUP_FILTERS },
	{ &input_task_argp, 0, "Filters by task and CPU:", GROUP_TASKS },
	{ &input_symbol_argp, 0, "Symbols:", GROUP_SYMBOLS },
	{ &input_letter_argp },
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
		argp_error(state, "--alias '%s' renames what another --alias renamed", safe);
	g_hash_table_insert(aliases, (char *)old, (char *)new);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct compare_arguments *arguments = state->input;
	struct compare_options *compare = &arguments->options;
	GError *error = NULL;

	switch (key) {
	case ARGP_KEY_INIT:
		for (int i = 0; children[i].argp; i++)
			state->child_inputs[i] = &arguments->input;
		compare->boot_noise = BOOT_NOISE_PERCENT / 100.0;
		break;
	case OPT_NORMALIZE:
		arguments->normalized = true;
		compare->normalize = option_choice(state, "--normalize", arg, normalize_names);
		break;
	case 's':
		sort_order_parse(arg, &compare->sort, &error);
		option_check(state, "--sort", error);
		if (sort_order_find(&compare->sort, "time") >= 0)
			argp_error(state, "no two runs share a time, so it cannot make their rows; "
					  "compare one span of each with --time 10%%-50%%");
		break;
	case 'e':
		compare->event = arg;
		break;
	case OPT_BOOT_NOISE:
		compare->boot_noise = option_percent(state, "--boot-noise", arg, 100) / 100;
		break;
	case OPT_ALIAS:
		parse_alias(state, arg, compare->aliases);
		break;
	case OPT_FORMAT:
		arguments->format = option_choice(state, "--format", arg, format_names);
		break;
	case OPT_PERCENT_LIMIT:
		arguments->limited = true;
		compare->percent_limit = option_percent(state, "--percent-limit", arg, 100);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp compare_argp = { options, parse_option, .children = children };

void compare_print(const struct study *study, enum compare_format format,
		   const struct study_printers *print)
{
	struct table_style style = terminal_style();

	/* The table has its warnings too, but one that is redirected may not be read. */
	if (format != FORMAT_TABLE || !isatty(STDOUT_FILENO))
		say_notes(study->warnings);
	switch (format) {
	case FORMAT_TABLE:
		terminal_page();
		print->table(study, &style, stdout);
		break;
	case FORMAT_MARKDOWN:
		print->markdown(study, stdout);
		break;
	case FORMAT_JSON:
		json_print(stdout, print->json(study));
		break;
	case FORMAT_CSV:
		say_notes(study->notes);
		print->csv(study, stdout);
		break;
	case FORMAT_HTML:
		print->html(study, stdout);
		break;
	}
}
