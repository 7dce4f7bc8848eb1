#include "profiler/latency/print.h"
#include "profiler/model/runs.h"

#include "profiler/capture/bpf/lock_counter.h"
#include "profiler/cmd/input.h"
#include "profiler/cmd/record_options.h"
#include "profiler/cmd/target.h"
#include "profiler/latency/record.h"
#include "profiler/output/terminal.h"

#define DEFAULT_WORST 5

enum {
	KEY_RULE = 0x900,
	KEY_RULES,
	KEY_PRINT_RULES,
	KEY_START,
	KEY_VIA,
	KEY_END,
	KEY_KEY,
	KEY_BY,
	KEY_FILTER,
	KEY_CLOCK_OFFSET,
	KEY_AGGREGATE,
	KEY_NO_OWNERS,
	KEY_WORST,
	KEY_FORMAT,
};

typedef struct arguments {
	struct input input;
	GArray *offsets; /* int64_t, for each -i */
	struct target target;
	struct record_options record;

	const char *rule_name, *rule_file;
	GPtrArray *rules;     /* those of --rules, then the built-in ones */
	unsigned int own;     /* how many are from --rules */
	struct rule *one_off; /* of --start and the like, or NULL */
	const char *by, *filter;
	bool print_rules;

	const char *output;
	bool aggregate, no_owners;
	unsigned int map_entries;

	enum latency_order order;
	unsigned int rows, worst;
	bool json;
} Arguments;

static void arguments_clear(struct arguments *args)
{
	input_clear(&args->input);
	g_array_unref(args->offsets);
	target_clear(&args->target);
	record_options_clear(&args->record);
	g_ptr_array_unref(args->rules);
	g_clear_pointer(&args->one_off, rule_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to measure:", 1 },
	{ "rule", KEY_RULE, "NAME", 0,
	  "lock, syscall, irq, softirq, block, wakeup, or a rule from --rules" },
	{ "rules", KEY_RULES, "FILE", 0, "Read rules from FILE; a single one needs no --rule" },
	{ "print-rules", KEY_PRINT_RULES, NULL, 0,
	  "Print the chosen rule, or all of them, in the form of a rule file" },
	{ "start", KEY_START, "STEP", 0,
	  "Make a rule that starts at STEP, which is 'EVENT(KEY,...) if CONDITION'. The key and "
	  "the condition may be left out" },
	{ "via", KEY_VIA, "STEP", 0, "A step on the way, to get a latency for each stage" },
	{ "end", KEY_END, "STEP", 0, "The step that ends the wait" },
	{ "key", KEY_KEY, "FIELD[,...]", 0,
	  "The fields that tie steps without a key of their own (default: tid)" },
	{ "filter", KEY_FILTER, "CONDITION", 0,
	  "Count only the waits whose start meets CONDITION" },
	{ NULL, 0, NULL, 0, "Output:", 2 },
	{ "by", KEY_BY, "FIELD[,...]", 0,
	  "Group by fields of the start or the end, by caller, or by a key of report --sort other "
	  "than holder and held; locks also by lockname, type or address" },
	{ "sort", 's', "ORDER", 0, "Order rows by total (default), count, p50, p99, max or key" },
	{ "entries", 'E', "N", 0,
	  "Show only the first N rows, and N owners (default: all, and 10)" },
	{ "worst", KEY_WORST, "N", 0,
	  "Show the N longest waits, at most " G_STRINGIFY(
		  LATENCY_WORST_MAX) " (default: " G_STRINGIFY(DEFAULT_WORST) ")" },
	{ "format", KEY_FORMAT, "FORMAT", 0, "text (default) or json" },
	{ NULL, 0, NULL, 0, "Recording:", 3 },
	{ "output", 'o', "FILE", 0, "Keep the recording, for lprof script or lprof diff" },
	{ "aggregate", KEY_AGGREGATE, NULL, 0,
	  "Sum lock waits in the kernel with BPF, which costs far less than recording each" },
	{ "no-owners", KEY_NO_OWNERS, NULL, 0,
	  "Do not look for the owners of the mutexes and rwsems that are waited for" },
	{ "map-nr-entries", 'M', "N", 0,
	  "Make room for N sums (default: " G_STRINGIFY(LOCK_COUNTER_ENTRIES) ")" },
	{ NULL, 0, NULL, 0, "Reading (with -i, the options -p, -t and -C are filters):", 5 },
	{ "clock-offset", KEY_CLOCK_OFFSET, "TIME", 0,
	  "Add TIME, which may be negative, to the times of the -i before it" },
	{ 0 },
};

static void add_to_one_off(struct argp_state *state, const char *option, const char *arg)
{
	struct arguments *args = state->input;
	GError *error = NULL;

	if (!args->one_off)
		args->one_off = rule_create("custom", "the command line");
	if (!rule_set(args->one_off, option + 2, arg, option, &error))
		argp_error(state, "%s", text_safe(error->message));
}

static void set_offset(struct argp_state *state, const char *arg)
{
	struct arguments *args = state->input;
	bool negative = *arg == '-';
	int64_t ns = option_duration(state, "--clock-offset", arg + negative, 1000000000);

	if (!args->input.names) {
		argp_error(state, "--clock-offset must follow the -i that it is for");
		return;
	}
	g_array_set_size(args->offsets, args->input.names->len);
	g_array_index(args->offsets, int64_t, args->offsets->len - 1) = negative ? -ns : ns;
}

static bool wants_recording(const struct arguments *args)
{
	return !args->input.names && (target_given(&args->target) || args->output ||
				      args->aggregate || args->record.duration_ns);
}

static void check_arguments(struct argp_state *state, const struct arguments *args)
{
	if (args->one_off && (args->rule_name || args->rule_file))
		argp_error(state, "--start, --via, --end and --key make a rule of their own; leave "
				  "out --rule and --rules");
	target_check_use(state, &args->target, args->input.names, args->output,
			 args->record.duration_ns);
	if (args->map_entries && !args->aggregate)
		argp_error(state, "-M sizes the maps of --aggregate");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const orders[] = { "total", "count", "p50", "p99", "max", "key", NULL };
	static const char *const formats[] = { "text", "json", NULL };
	static const char *const settings[] = { "--start", "--via", "--end", "--key" };
	struct arguments *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &args->record;
		state->child_inputs[1] = &args->target;
		for (int i = 2; i < 6; i++)
			state->child_inputs[i] = &args->input;
		return 0;
	case KEY_RULE:
		args->rule_name = arg;
		return 0;
	case KEY_RULES:
		if (args->rule_file)
			argp_error(state, "--rules takes one file; put the rules together");
		args->rule_file = arg;
		return 0;
	case KEY_PRINT_RULES:
		args->print_rules = true;
		return 0;
	case KEY_START ... KEY_KEY:
		add_to_one_off(state, settings[key - KEY_START], arg);
		return 0;
	case KEY_BY:
		args->by = arg;
		return 0;
	case KEY_FILTER:
		args->filter = arg;
		return 0;
	case KEY_CLOCK_OFFSET:
		set_offset(state, arg);
		return 0;
	case 'o':
		args->output = arg;
		return 0;
	case KEY_AGGREGATE:
		args->aggregate = true;
		return 0;
	case KEY_NO_OWNERS:
		args->no_owners = true;
		return 0;
	case 'M':
		args->map_entries = option_integer(state, "-M", arg, 1, 1 << 24);
		return 0;
	case 's':
		args->order = option_choice(state, "--sort", arg, orders);
		return 0;
	case 'E':
		args->rows = option_integer(state, "-E", arg, 1, INT_MAX);
		return 0;
	case KEY_WORST:
		args->worst = option_integer(state, "--worst", arg, 0, LATENCY_WORST_MAX);
		return 0;
	case KEY_FORMAT:
		args->json = option_choice(state, "--format", arg, formats);
		return 0;
	case ARGP_KEY_END:
		check_arguments(state, args);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = {
	{ &record_capture_argp, .group = 3 },
	{ &target_argp, .group = 4 },
	{ &input_file_argp, .group = 5 },
	{ &input_lock_argp, .group = 6 },
	{ &input_symbol_argp, .group = 7 },
	{ &input_filter_argp, .group = 8 },
	{ 0 },
};

static const struct argp argp = {
	options,
	parse_option,
	"[[--] COMMAND [ARGUMENT...]]",
	"Measure how long things waited, by matching the events that start and end each wait. "
	"With a target or a command it records those events; otherwise it reads them from a "
	"recording. A lock's caller is found as by --lock-parent, and --locks is spin,sleep unless "
	"it is given.\v"
	"Examples:\n"
	"  lprof latency --rule syscall -- ./workload\n"
	"  lprof latency --rule lock --by lockname -i perf.data\n"
	"  lprof latency --rule lock --aggregate -a --duration 10 -o locks.data\n"
	"  lprof latency --start syscalls:sys_enter_read \\\n"
	"      --end syscalls:sys_exit_read --by fd -p 1234\n"
	"  lprof latency --rules net.rules -i host.data -i guest.data --clock-offset 2s",
	children,
};

static bool load_rules(struct arguments *args, GError **error)
{
	GPtrArray *own = rules_load(args->rule_file, error);

	if (!own)
		return false;
	args->own = own->len;
	g_ptr_array_extend_and_steal(own, args->rules);
	args->rules = own;
	return true;
}

static struct rule *find_rule(const struct arguments *args, GError **error)
{
	const char *name = args->rule_name ?: args->aggregate ? "lock" : NULL;
	struct rule *rule = name ? rules_find(args->rules, name) : NULL;
	g_autoptr(GString) names = g_string_new(NULL);

	if (args->one_off)
		return rule_check(args->one_off, error) ? args->one_off : NULL;
	if (rule || (!name && args->own == 1))
		return rule ?: args->rules->pdata[0];
	for (unsigned int i = 0; i < args->rules->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       ((struct rule *)args->rules->pdata[i])->name);
	if (name)
		fail(error, "there is no rule '%s'; use one of %s", name, names->str);
	else
		fail(error, "say what to measure: --rule with one of %s, or --start and --end",
		     names->str);
	return NULL;
}

static struct rule *choose_rule(const struct arguments *args, GError **error)
{
	struct rule *rule = find_rule(args, error);

	if (rule && (!args->by || rule_set(rule, "by", args->by, "--by", error)) &&
	    (!args->filter || rule_set(rule, "filter", args->filter, "--filter", error)))
		return rule;
	(*error)->code = LPROF_ERROR_USAGE;
	return NULL;
}

static void print_rule(const struct rule *rule)
{
	g_auto(GStrv) lines = g_strsplit(rule->source->str, "\n", -1);

	for (char **line = lines; **line; line++) {
		g_autofree char *safe = text_safe(g_strdelimit(*line, "\t", ' '));

		puts(safe);
	}
}

static void print_all_rules(const struct arguments *args)
{
	for (unsigned int i = 0; i < (args->own ?: args->rules->len); i++) {
		if (i)
			putchar('\n');
		print_rule(args->rules->pdata[i]);
	}
}

static void show(const struct arguments *args, struct latency *latency,
		 const struct latency_origin *origins)
{
	struct latency_view view = { latency, origins, args->rows };
	struct table_style style = terminal_style();

	if (latency->dropped)
		say("warning: the maps were full, so %s waits are missing; give a larger -M",
		    format_count(latency->dropped).text);
	latency_sort(latency, args->order);
	if (args->json) {
		latency_print_json(&view, stdout);
		return;
	}
	terminal_page();
	latency_print(&view, &style, stdout);
}

/* Tasks are chosen by their waits, and not sample by sample. */
static struct recording_options split_options(const struct arguments *args,
					      struct latency_options *ret)
{
	struct recording_options reading = args->input.options;

	*ret = (struct latency_options){ args->worst };
	ret->owners.comms = g_steal_pointer(&reading.filter.comms);
	reading.ordered = true;
	return reading;
}

static int record(struct arguments *args, const struct rule *rule, char **argv, GError **error)
{
	struct latency_job job = {
		.rule = rule,
		.target = &args->target,
		.record = &args->record,
		.output = args->output,
		.aggregate = args->aggregate,
		.no_owners = args->no_owners,
		.map_entries = args->map_entries ?: LOCK_COUNTER_ENTRIES,
		.command_output = args->json ? WORKLOAD_TO_STDERR : WORKLOAD_TO_STDOUT,
		.argv = argv,
	};
	int status = 0;

	job.reading = split_options(args, &job.options);

	g_autoptr(Latency) latency = latency_record(&job, &status, error);

	if (!latency)
		return 0;
	if (!args->output && latency->worst->len && !args->json)
		note_add(latency->remarks,
			 "To zoom in with lprof script, keep the recording: -o FILE.");
	show(args, latency, &(struct latency_origin){ args->output });
	return status;
}

/* Adds the recordings of each -i to @paths, and the offset of each to @offsets. */
static bool list_inputs(const struct arguments *args, GPtrArray *paths, GArray *offsets,
			GError **error)
{
	const GPtrArray *names = args->input.names;

	if (!names && !g_file_test("perf.data", G_FILE_TEST_EXISTS))
		return fail(error, "there is no perf.data to read; name a recording with -i, or "
				   "give a command or -a to record");
	for (unsigned int i = 0; i < (names ? names->len : 1); i++) {
		int64_t ns = i < args->offsets->len ? g_array_index(args->offsets, int64_t, i) : 0;

		if (!runs_list(names ? names->pdata[i] : "perf.data", paths, error))
			return false;
		while (offsets->len < paths->len)
			g_array_append_val(offsets, ns);
	}
	return true;
}

static void read_inputs(const struct arguments *args, const struct rule *rule, GError **error)
{
	g_autoptr(GHashTable) pids = id_set(args->target.pids), tids = id_set(args->target.tids),
			      cpus = id_set(args->target.cpu_list);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(int64_t));
	struct latency_options wanted;
	struct recording_options reading = split_options(args, &wanted);

	wanted.owners.pids = pids;
	wanted.owners.tids = tids;
	wanted.owners.cpus = cpus;
	reading.progress = terminal_progress;
	if (!list_inputs(args, paths, offsets, error))
		return;

	const int64_t *ns = (int64_t *)offsets->data;
	g_autoptr(Latency) latency =
		latency_read_files(rule, paths, ns, &reading, &wanted, notes, error);
	g_autofree struct latency_origin *origins = g_new(struct latency_origin, paths->len);

	if (!latency)
		return;
	if (args->aggregate && !latency->aggregated) {
		fail_usage(error, "--aggregate sums while it records; leave it out to read events");
		return;
	}
	for (unsigned int i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];

		origins[i] = (struct latency_origin){ g_str_equal(path, "-") ? NULL : path, ns[i] };
	}
	say_notes(notes);
	show(args, latency, origins);
}

static int run(int argc, char **argv, GError **error)
{
	g_auto(Arguments) args = {
		.offsets = g_array_new(false, true, sizeof(int64_t)),
		.rules = rules_builtin(),
		.worst = DEFAULT_WORST,
	};

	record_options_init(&args.record);
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &args);
	if (args.rule_file && !load_rules(&args, error))
		return 0;
	if (args.print_rules && !args.rule_name && !args.one_off) {
		print_all_rules(&args);
		return 0;
	}

	const struct rule *rule = choose_rule(&args, error);

	if (!rule)
		return 0;
	if (args.print_rules)
		print_rule(rule);
	else if (wants_recording(&args))
		return record(&args, rule, argv, error);
	else
		read_inputs(&args, rule, error);
	return 0;
}

const struct command latency_command = {
	"latency",
	"Measure waits: locks, system calls, interrupts, I/O, wake-ups",
	run,
};
