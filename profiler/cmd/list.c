#include "profiler/capture/event_list.h"
#include "profiler/cmd/command.h"
#include "profiler/output/terminal.h"

enum {
	OPTION_RAW_DUMP = 0x100
};

struct listing {
	char **words; /* NULL lists everything */
	bool names_only;
};

static const struct argp_option options[] = {
	{ "raw-dump", OPTION_RAW_DUMP, NULL, 0, "Print only the names, one a line" },
	{ 0 },
};

static error_t parse_option(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	struct listing *listing = state->input;

	if (key == OPTION_RAW_DUMP)
		listing->names_only = true;
	else if (key == ARGP_KEY_ARGS)
		listing->words = state->argv + state->next;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp parser = {
	options,
	parse_option,
	"[KIND|GLOB...]",
	"List the events that lprof record -e takes on this machine."
	"\vA KIND is hardware (hw), cache, pmu (a PMU's own names), vendor (the CPU maker's "
	"names), software (sw) or tracepoint. A word without wildcards matches any part of a "
	"name.\n"
	"\nExamples:\n"
	"  lprof list sw\n"
	"  lprof list 'lock:*' 'sched:sched_wak*'\n"
	"  lprof list futex",
};

static void add_row(void *table, const char *name, const char *kind, const char *alias)
{
	table_cell(table, name);
	table_cell(table, kind);
	table_cell(table, alias ?: "");
}

static void print_name(void *context G_GNUC_UNUSED, const char *name,
		       const char *kind G_GNUC_UNUSED, const char *alias G_GNUC_UNUSED)
{
	g_autofree char *safe = text_safe(name);

	puts(safe);
}

static int run(int argc, char **argv, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Table) table = table_create();
	struct table_style style = terminal_style();
	struct listing listing = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &listing);
	table_column(table, "Event", 0);
	table_column(table, "Kind", 0);
	table_column(table, "Alias", 0);
	if (!event_list(listing.words, listing.names_only ? print_name : add_row, table, notes,
			error))
		return 0;
	say_notes(notes);
	if (!listing.names_only) {
		terminal_page();
		table_print(table, &style, stdout);
	}
	return 0;
}

const struct command list_command = { "list", "List the events that can be recorded", run };
