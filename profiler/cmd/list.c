#include <errno.h>
#include <fnmatch.h>

#include "profiler/capture/event_spec.h"
#include "profiler/cmd/command.h"
#include "profiler/output/terminal.h"

enum kind {
	HARDWARE,
	CACHE,
	SOFTWARE,
	TRACEPOINT,
	KINDS
};

/* Each kind's name, and perf's word for it. */
static const char *const kind_names[KINDS][2] = {
	[HARDWARE] = { "hardware", "hw" },
	[CACHE] = { "cache", "hwcache" },
	[SOFTWARE] = { "software", "sw" },
	[TRACEPOINT] = { "tracepoint", "tracepoint" },
};

enum {
	OPTION_RAW_DUMP = 0x100
};

struct listing {
	char **words; /* NULL lists everything */
	bool names_only;
	struct table *table;
	unsigned int count;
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
	"\vA KIND is hardware (hw), cache, software (sw) or tracepoint. A word without wildcards "
	"matches any part of a name.\n"
	"\nExamples:\n"
	"  lprof list sw\n"
	"  lprof list 'lock:*' 'sched:sched_wak*'\n"
	"  lprof list futex",
};

static enum kind kind_named(const char *word)
{
	enum kind kind = 0;

	while (kind < KINDS && g_ascii_strcasecmp(word, kind_names[kind][0]) &&
	       g_ascii_strcasecmp(word, kind_names[kind][1]))
		kind++;
	return kind;
}

static bool word_matches(const char *word, enum kind kind, const char *name)
{
	if (kind_named(word) != KINDS)
		return kind_named(word) == kind;
	return strpbrk(word, "*?[") ? !fnmatch(word, name, FNM_CASEFOLD) : !!strcasestr(name, word);
}

static bool is_wanted(const struct listing *listing, enum kind kind, const char *name)
{
	for (char **word = listing->words; name && word && *word; word++) {
		if (word_matches(*word, kind, name))
			return true;
	}
	return !listing->words;
}

static bool may_want_tracepoints(const struct listing *listing)
{
	for (char **word = listing->words; word && *word; word++) {
		if (kind_named(*word) >= TRACEPOINT)
			return true;
	}
	return !listing->words;
}

static void add(struct listing *listing, enum kind kind, const char *name, const char *alias)
{
	listing->count++;
	if (listing->names_only) {
		g_autofree char *safe = text_safe(name);

		puts(safe);
		return;
	}
	table_cell(listing->table, name);
	table_cell(listing->table, kind_names[kind][0]);
	table_cell(listing->table, alias ?: "");
}

/* A user who may not open any event is still told of the software ones, which all kernels have. */
static bool is_supported(const struct generic_event *event)
{
	struct perf_event_attr attr = perf_event_dummy();

	attr.type = event->type;
	attr.config = event->config;
	return perf_event_accepted(attr, 0, -1) ||
	       (event->type == PERF_TYPE_SOFTWARE && errno != ENOENT);
}

static void add_generic(struct listing *listing)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		enum kind kind = event->type == PERF_TYPE_HARDWARE   ? HARDWARE
				 : event->type == PERF_TYPE_HW_CACHE ? CACHE
								     : SOFTWARE;

		if ((is_wanted(listing, kind, event->name) ||
		     is_wanted(listing, kind, event->alias)) &&
		    is_supported(event))
			add(listing, kind, event->name, event->alias);
	}
}

static bool add_tracepoints(struct listing *listing, GError **error)
{
	g_autoptr(Tracefs) tracefs = tracefs_open(error);

	if (!tracefs)
		return false;

	g_autoptr(GPtrArray) names = tracepoint_names(tracefs, "*:*");

	for (unsigned int i = 0; i < names->len; i++) {
		if (is_wanted(listing, TRACEPOINT, names->pdata[i]))
			add(listing, TRACEPOINT, names->pdata[i], NULL);
	}
	return true;
}

static void explain_nothing(const struct listing *listing, GError **error)
{
	g_autofree char *words = g_strjoinv("' or '", listing->words);
	bool only_counters = true;

	for (char **word = listing->words; *word; word++)
		only_counters &= kind_named(*word) <= CACHE;
	if (only_counters)
		fail(error, "no hardware counter can be opened here, as in many virtual machines; "
			    "'lprof list sw' shows the timers");
	else
		fail(error, "no event on this machine matches '%s'; 'lprof list' shows all", words);
}

static int run(int argc, char **argv, GError **error)
{
	g_autoptr(Table) table = table_create();
	g_autoptr(GError) no_tracefs = NULL;
	struct listing listing = { .table = table };

	argp_parse(&parser, argc, argv, 0, NULL, &listing);
	table_column(table, "Event", 0);
	table_column(table, "Kind", 0);
	table_column(table, "Alias", 0);
	add_generic(&listing);
	if (may_want_tracepoints(&listing) && !add_tracepoints(&listing, &no_tracefs) &&
	    listing.count)
		say("warning: tracepoints are left out: %s", no_tracefs->message);

	if (!listing.count && no_tracefs) {
		g_propagate_error(error, g_steal_pointer(&no_tracefs));
	} else if (!listing.count) {
		explain_nothing(&listing, error);
	} else if (!listing.names_only) {
		struct table_style style = terminal_style();

		terminal_page();
		table_print(table, &style, stdout);
	}
	return 0;
}

const struct command list_command = { "list", "List the events that can be recorded", run };
