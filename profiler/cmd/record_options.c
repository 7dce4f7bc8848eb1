#include "profiler/cmd/record_options.h"

#include <unistd.h>

#include "profiler/capture/event_spec.h"
#include "profiler/output/text.h"

/* A sample, with its copy of the stack, must fit the 16 bits of a record's size. */
#define STACK_BYTES_MAX 65528
#define AGGREGATE_MIN_NS 10000000
#define SWITCH_MIN_NS 100000000
#define RING_PAGES_MAX (1u << 20)

enum {
	KEY_FILTER = 0x700,
	KEY_ALL_USER,
	KEY_ALL_KERNEL,
	KEY_CALL_GRAPH,
	KEY_DEPTH,
	KEY_HOLDERS,
	KEY_LOCK_RESERVE,
	KEY_LOCK_FUNC,
	KEY_DURATION,
	KEY_INCLUDE_SELF,
	KEY_EXCLUDE_PERF,
	KEY_ALL_CGROUPS,
	KEY_AGGREGATE,
	KEY_OVERWRITE,
	KEY_SWITCH_OUTPUT,
	KEY_SWITCH_MAX_FILES,
};

static void add_events(struct argp_state *state, const char *list)
{
	g_auto(GStrv) names = event_names_split(list);

	for (char **name = names; *name; name++) {
		if (!**name)
			argp_error(state, "-e takes event names, such as cycles or lock:*");
		record_options_add_event(state->input, *name, NULL);
	}
}

/* As in perf, a filter is for the event before it. */
static void add_filter(struct argp_state *state, GArray *events, const char *filter)
{
	if (!events->len)
		argp_error(state, "--filter must follow the -e that names its tracepoint");
	if (!*filter)
		argp_error(state, "--filter takes a condition, such as 'fd == 1'");

	struct event_request *last = &g_array_index(events, struct event_request, events->len - 1);
	g_autofree char *old = last->filter;

	last->filter = old ? g_strdup_printf("(%s) && (%s)", old, filter) : g_strdup(filter);
}

static void set_levels(struct argp_state *state, enum levels levels)
{
	struct record_options *options = state->input;

	if (options->levels && options->levels != levels)
		argp_error(state,
			   "--all-user and --all-kernel exclude each other; give one of them");
	options->levels = levels;
}

static error_t parse_event(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case 'e':
		add_events(state, arg);
		return 0;
	case KEY_FILTER:
		add_filter(state, options->events, arg);
		return 0;
	case KEY_ALL_USER:
	case KEY_ALL_KERNEL:
		set_levels(state, key == KEY_ALL_USER ? LEVELS_USER : LEVELS_KERNEL);
		return 0;
	case 'F':
		options->frequency = g_ascii_strcasecmp(arg, "max")
					     ? option_integer(state, "-F", arg, 1, INT32_MAX)
					     : FREQUENCY_MAX;
		return 0;
	case 'c':
		options->period = option_integer(state, "-c", arg, 1, INT64_MAX);
		return 0;
	case ARGP_KEY_END:
		if (options->frequency && options->period)
			argp_error(state, "-F and -c both set the rate; give one of them");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option event_options[] = {
	{ "event", 'e', "EVENT[,...]", 0,
	  "Sample these events (default: cycles, or else cpu-clock). Add :u for user space, :k for "
	  "the kernel, :p to :ppp or :P for precision. Tracepoints are SUBSYSTEM:NAME, with "
	  "globs. A PMU's terms are cpu/event=0x3c/, and a group is {cycles,instructions}" },
	{ "filter", KEY_FILTER, "CONDITION", 0,
	  "Keep only the hits of the preceding tracepoint that meet CONDITION" },
	{ "all-user", KEY_ALL_USER, NULL, 0, "As :u on each event that names no level" },
	{ "all-kernel", KEY_ALL_KERNEL, NULL, 0, "As :k on each event that names no level" },
	{ "freq", 'F', "HZ", 0,
	  "Take HZ samples a second, or 'max' (default: " G_STRINGIFY(DEFAULT_FREQUENCY) ")" },
	{ "count", 'c', "N", 0, "Take one sample in N events; a clock counts nanoseconds" },
	{ 0 },
};

const struct argp record_event_argp = { event_options, parse_event };

static void parse_call_graph(struct argp_state *state, const char *arg)
{
	static const char *const modes[] = { "fp", "dwarf", NULL };
	struct record_options *options = state->input;
	g_autofree char *mode = g_strndup(arg, strcspn(arg, ","));
	const char *limit = strchr(arg, ',');

	options->call_graph = CALL_GRAPH_FP + option_choice(state, "--call-graph", mode, modes);
	options->max_stack = options->stack_bytes = 0;
	if (!limit)
		return;
	if (options->call_graph == CALL_GRAPH_FP)
		options->max_stack =
			option_integer(state, "--call-graph fp,N", limit + 1, 1, UINT16_MAX);
	else
		options->stack_bytes = (option_integer(state, "--call-graph dwarf,SIZE", limit + 1,
						       1, STACK_BYTES_MAX) +
					7) &
				       ~7u;
}

static error_t parse_chain(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case KEY_DEPTH:
		options->depth = option_integer(state, "--depth", arg, 1, INT16_MAX);
		G_GNUC_FALLTHROUGH;
	case 'g':
		options->call_graph = options->call_graph ?: CALL_GRAPH_FP;
		return 0;
	case KEY_HOLDERS:
		options->holders = true;
		options->call_graph = options->call_graph ?: CALL_GRAPH_FP;
		return 0;
	case KEY_CALL_GRAPH:
		parse_call_graph(state, arg);
		return 0;
	case KEY_LOCK_RESERVE:
		options->lock_reserve = option_integer(state, "--lock-reserve", arg, 0, INT16_MAX);
		options->chose_reserve = true;
		return 0;
	case KEY_LOCK_FUNC:
		option_regex(state, "--lock-func", arg, &options->lock_func);
		return 0;
	case ARGP_KEY_END:
		if (options->holders && (options->depth || options->max_stack))
			argp_error(state, "--holders needs whole chains; leave out %s",
				   options->depth ? "--depth" : "the N of --call-graph fp,N");
		if (options->depth && options->max_stack)
			argp_error(state,
				   "--depth and --call-graph fp,N both limit the chain; give "
				   "one of them");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option chain_options[] = {
	{ NULL, 'g', NULL, 0, "Record call chains" },
	{ "depth", KEY_DEPTH, "N", 0,
	  "Keep N frames a sample, where all the lock code at the leaf counts as one. 2 is enough "
	  "for --lock-parent. Implies -g" },
	{ "holders", KEY_HOLDERS, NULL, 0,
	  "Also find each lock's address and who holds it, for lprof locks. Implies -g" },
	{ "lock-reserve", KEY_LOCK_RESERVE, "N", 0,
	  "Ask the kernel for N frames beyond --depth, to get past lock code "
	  "(default: " G_STRINGIFY(
		  DEFAULT_LOCK_RESERVE) ", and more on Xen, Hyper-V, lockdep and KASAN)" },
	{ "lock-func", KEY_LOCK_FUNC, "REGEX", 0, "Count matching functions as lock code too" },
	{ "call-graph", KEY_CALL_GRAPH, "MODE", 0,
	  "fp[,N]: as -g, with at most N frames. dwarf[,SIZE]: copy SIZE bytes of the user stack, "
	  "for code without frame pointers (default: 8192, or less with --depth)" },
	{ 0 },
};

const struct argp record_chain_argp = { chain_options, parse_chain };

/* A number of pages, or a size with B, K, M or G; rounded up to a power of two. */
static unsigned int parse_pages(struct argp_state *state, const char *arg)
{
	static const char units[] = "BKMG";
	uint64_t page = sysconf(_SC_PAGESIZE);
	size_t digits = strspn(arg, "0123456789");
	const char *unit = digits && strlen(arg) == digits + 1
				   ? strchr(units, g_ascii_toupper(arg[digits]))
				   : NULL;
	uint64_t each = unit ? 1ull << 10 * (unit - units) : page;
	g_autofree char *number = g_strndup(arg, unit ? digits : strlen(arg));
	uint64_t bytes =
		each * option_integer(state, "-m", number, 1, RING_PAGES_MAX * page / each);

	return bytes <= page ? 1 : 1u << g_bit_storage((bytes - 1) / page);
}

static error_t parse_capture(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case 'm':
		options->ring_pages = parse_pages(state, arg);
		return 0;
	case KEY_DURATION:
		options->duration_ns = option_duration(state, "--duration", arg, 1000000000);
		if (!options->duration_ns)
			argp_error(state, "--duration must be more than 0");
		return 0;
	case KEY_INCLUDE_SELF:
	case KEY_EXCLUDE_PERF:
		options->include_self = key == KEY_INCLUDE_SELF;
		return 0;
	case KEY_ALL_CGROUPS:
		options->all_cgroups = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option capture_options[] = {
	{ "duration", KEY_DURATION, "TIME", 0,
	  "Stop after TIME (500ms, 2m; a bare number is seconds), and end the command" },
	{ "mmap-pages", 'm', "PAGES", 0,
	  "The size of each CPU's ring, in pages or as 4M (default: by the rate)" },
	{ "all-cgroups", KEY_ALL_CGROUPS, NULL, 0, "Record each sample's cgroup" },
	{ "include-self", KEY_INCLUDE_SELF, NULL, 0, "Keep lprof's own activity" },
	{ "exclude-perf", KEY_EXCLUDE_PERF, NULL, 0,
	  "Leave out lprof's own activity (the default)" },
	{ 0 },
};

const struct argp record_capture_argp = { capture_options, parse_capture };

static error_t parse_aggregate(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case KEY_AGGREGATE:
		options->aggregate_ns = arg ? option_duration(state, "--aggregate", arg, 1000000000)
					    : DEFAULT_AGGREGATE_NS;
		if (options->aggregate_ns < AGGREGATE_MIN_NS)
			argp_error(state, "the interval of --aggregate must be at least 10ms");
		return 0;
	case 'M':
		options->map_entries = option_integer(state, "-M", arg, 1, 1 << 24);
		return 0;
	case ARGP_KEY_END:
		if (options->map_entries && !options->aggregate_ns)
			argp_error(state, "-M sizes the maps of --aggregate");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option aggregate_options[] = {
	{ "aggregate", KEY_AGGREGATE, "INTERVAL", OPTION_ARG_OPTIONAL,
	  "Count the events in the kernel with BPF, and take one sample for each distinct task and "
	  "chain every INTERVAL (default: 1s). It costs far less for frequent events" },
	{ "map-nr-entries", 'M', "N", 0,
	  "Make room for N distinct tasks and chains in an interval (default: by the CPUs)" },
	{ 0 },
};

const struct argp record_aggregate_argp = { aggregate_options, parse_aggregate };

/* As in perf, the case tells 1m, a minute, from 1M. */
static void add_switch(struct argp_state *state, const char *word, struct switch_options *options)
{
	static const char size_units[] = "BKMG";
	char *unit;
	double number = g_ascii_strtod(word, &unit);
	bool is_number = g_ascii_isdigit(*word) && number > 0 && number < 1e9;

	if (!g_ascii_strcasecmp(word, "signal"))
		return;
	if (is_number && strlen(unit) == 1 && strchr("BKMGkg", *unit))
		options->bytes =
			MAX(1, number * (1ull << 10 * (strchr(size_units, g_ascii_toupper(*unit)) -
						       size_units)));
	else if (is_number && g_regex_match_simple("^(ms|s|m|h|d)$", unit, G_REGEX_RAW, 0))
		options->time_ns = option_duration(state, "--switch-output", word, 0);
	else
		argp_error(state,
			   "--switch-output takes a time (30s, 5m, 1h, 1d), a size (512K, 64M, 1G) "
			   "or 'signal', not '%s'",
			   text_safe(word));
	if (g_ascii_islower(*unit) && !strchr("kg", *unit) && options->time_ns < SWITCH_MIN_NS)
		argp_error(state, "the time of --switch-output must be at least 100ms");
}

static error_t parse_keeping(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;
	g_auto(GStrv) words = NULL;

	switch (key) {
	case KEY_SWITCH_OUTPUT:
		options->switching.enabled = true;
		words = g_strsplit(arg ? *arg ? arg : "," : "signal", ",", -1);
		for (char **word = words; *word; word++)
			add_switch(state, *word, &options->switching);
		return 0;
	case KEY_SWITCH_MAX_FILES:
		options->switching.max_files =
			option_integer(state, "--switch-max-files", arg, 1, INT_MAX);
		return 0;
	case KEY_OVERWRITE:
		options->overwrite = true;
		return 0;
	case ARGP_KEY_END:
		if (options->switching.max_files && !options->switching.enabled)
			argp_error(state, "--switch-max-files needs --switch-output");
		if (options->overwrite && options->aggregate_ns)
			argp_error(state,
				   "--overwrite keeps samples in rings, which --aggregate does "
				   "not use; give one of them");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option keeping_options[] = {
	{ "switch-output", KEY_SWITCH_OUTPUT, "WHEN", OPTION_ARG_OPTIONAL,
	  "Finish the file as FILE.TIMESTAMP and go on in a new one: at SIGUSR2, and after a time "
	  "(30s, 5m, 1h, 1d), a size (512K, 64M, 1G) or either (5m,64M)" },
	{ "switch-max-files", KEY_SWITCH_MAX_FILES, "N", 0,
	  "Keep only the newest N of the files that this run finishes" },
	{ "overwrite", KEY_OVERWRITE, NULL, 0,
	  "Keep only the newest samples, in rings of the size -m (default: 4M), and write them at "
	  "SIGUSR2 and at the end" },
	{ 0 },
};

const struct argp record_keeping_argp = { keeping_options, parse_keeping };
