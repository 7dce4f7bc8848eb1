#include "profiler/cmd/input.h"
#include "profiler/model/count/attribute.h"
#include "profiler/model/runs.h"

#include <math.h>
#include <unistd.h>

#include "profiler/capture/cpus.h"
#include "profiler/output/terminal.h"

#define DEFAULT_INPUT "perf.data"
#define STANDARD_INPUT "/dev/stdin"
#define NS_PER_S 1000000000

enum {
	OPT_LOCK_PARENT = 0x1000,
	OPT_LOCKS,
	OPT_ONLY_SPINNING,
	OPT_LOCK_FUNC,
	OPT_DEPTH,
	OPT_KALLSYMS,
	OPT_VMLINUX,
	OPT_SYMFS,
	OPT_FORCE,
	OPT_DEBUGINFOD,
	OPT_NO_DEMANGLE,
	OPT_INLINE,
	OPT_NO_INLINE,
	OPT_JOBS,
	OPT_COMMS,
	OPT_DSOS,
	OPT_SYMBOLS,
	OPT_TIME,
	OPT_PID,
	OPT_TID,
};

void input_clear(struct input *input)
{
	struct filter *filter = &input->options.filter;
	GHashTable **sets[] = { &filter->pids,	&filter->tids, &filter->cpus,
				&filter->comms, &filter->dsos, &filter->symbols };

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
		g_clear_pointer(sets[i], g_hash_table_unref);
	g_clear_pointer(&input->options.lock_func, g_regex_unref);
	g_clear_pointer(&input->names, g_ptr_array_unref);
}

void input_add(struct input *input, char *name)
{
	if (!input->names)
		input->names = g_ptr_array_new();
	g_ptr_array_add(input->names, name);
}

const char *input_folder(struct argp_state *state, const char *option, const char *arg)
{
	if (!g_file_test(arg, G_FILE_TEST_IS_DIR))
		argp_error(state, "%s takes a folder, and '%s' is none", option, text_safe(arg));
	return arg;
}

static void set_add(GHashTable **set, gconstpointer member)
{
	if (!*set)
		*set = g_hash_table_new(NULL, NULL);
	g_hash_table_add(*set, (gpointer)member);
}

/* The whole argument is a name too, since a C++ symbol may have commas in it. */
static void add_names(GHashTable **set, const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	set_add(set, g_intern_string(list));
	for (char **name = names; *name; name++)
		set_add(set, g_intern_string(g_strstrip(*name)));
}

static void add_ids(struct argp_state *state, const char *option, GHashTable **set,
		    const char *list)
{
	g_auto(GStrv) ids = g_strsplit(*list ? list : " ", ",", -1);

	for (char **id = ids; *id; id++)
		set_add(set, GINT_TO_POINTER(
				     option_integer(state, option, g_strstrip(*id), 0, INT32_MAX)));
}

static void add_cpus(struct argp_state *state, GHashTable **set, const char *list)
{
	GError *error = NULL;
	g_autoptr(GArray) cpus = cpus_parse(list, &error);

	option_check(state, "--cpu", error);
	for (unsigned int i = 0; i < cpus->len; i++)
		set_add(set, GINT_TO_POINTER(g_array_index(cpus, int, i)));
}

/* "10%-50%", or "10%/2" for the second tenth. */
static void parse_time_shares(struct argp_state *state, struct filter *filter, const char *range)
{
	g_auto(GStrv) parts = g_strsplit_set(range, "-/", -1);

	if (g_strv_length(parts) != 2 || strchr(range, ','))
		argp_error(state, "--time takes one span in percent, as 10%%-50%% or 10%%/2");
	filter->by_time = filter->by_percent = true;
	filter->from_percent = option_percent(state, "--time", parts[0], 100);
	if (strchr(range, '/')) {
		double width = filter->from_percent;

		filter->to_percent = width * option_integer(state, "--time", parts[1], 1,
							    ceil(100 / MAX(width, 0.001)));
		filter->from_percent = filter->to_percent - width;
	} else {
		filter->to_percent = option_percent(state, "--time", parts[1], 100);
	}
	if (filter->from_percent >= filter->to_percent)
		argp_error(state,
			   "--time stops before it starts; give the smaller percentage first");
}

static void parse_time(struct argp_state *state, struct filter *filter, const char *range)
{
	g_auto(GStrv) ends = g_strsplit(range, ",", -1);

	if (g_strv_length(ends) != 2)
		argp_error(state, "--time takes START,STOP in seconds, as script prints them; "
				  "either may be left out");
	filter->by_time = true;
	filter->by_percent = false;
	filter->from_ns = *ends[0] ? option_duration(state, "--time", ends[0], NS_PER_S) : 0;
	filter->to_ns = *ends[1] ? option_duration(state, "--time", ends[1], NS_PER_S) : UINT64_MAX;
	if (filter->from_ns > filter->to_ns)
		argp_error(state, "--time stops before it starts; give the earlier time first");
}

static error_t parse_class_option(int key, char *arg, struct argp_state *state)
{
	struct recording_options *options = &((struct input *)state->input)->options;
	GError *error = NULL;

	switch (key) {
	case OPT_LOCK_PARENT:
		options->locks.parent = true;
		return 0;
	case OPT_ONLY_SPINNING:
		options->locks.only_spinning = true;
		return 0;
	case OPT_LOCKS:
		lock_classes_parse(arg, &options->locks.classes, &error);
		option_check(state, "--locks", error);
		options->lock_classes_all = strcasestr(arg, "all") && !strcasestr(arg, "user");
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static error_t parse_lock_option(int key, char *arg, struct argp_state *state)
{
	struct recording_options *options = &((struct input *)state->input)->options;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->input;
		return 0;
	case OPT_LOCK_FUNC:
		option_regex(state, "--lock-func", arg, &options->lock_func);
		return 0;
	case OPT_DEPTH:
		options->depth = option_integer(state, "--depth", arg, 1, UINT16_MAX);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static error_t parse_symbol_option(int key, char *arg, struct argp_state *state)
{
	struct recording_options *options = &((struct input *)state->input)->options;

	switch (key) {
	case ARGP_KEY_INIT:
		options->progress = terminal_progress;
		return 0;
	case OPT_KALLSYMS:
		options->symbols.kallsyms = strcmp(arg, "-") ? arg : STANDARD_INPUT;
		return 0;
	case OPT_VMLINUX:
		options->symbols.vmlinux = arg;
		return 0;
	case OPT_SYMFS:
		options->symbols.symfs = input_folder(state, "--symfs", arg);
		return 0;
	case OPT_FORCE:
		options->symbols.force = true;
		return 0;
	case OPT_DEBUGINFOD:
		options->symbols.debuginfod = true;
		return 0;
	case OPT_NO_DEMANGLE:
		options->symbols.no_demangle = true;
		return 0;
	case OPT_INLINE:
	case OPT_NO_INLINE:
		options->inlines = key == OPT_INLINE ? INLINES_ALL : INLINES_NONE;
		return 0;
	case OPT_JOBS:
		options->jobs = option_integer(state, "--jobs", arg, 1, 4096);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static error_t parse_filter_option(int key, char *arg, struct argp_state *state)
{
	struct filter *filter = &((struct input *)state->input)->options.filter;

	switch (key) {
	case OPT_COMMS:
		add_names(&filter->comms, arg);
		return 0;
	case OPT_DSOS:
		add_names(&filter->dsos, arg);
		return 0;
	case OPT_SYMBOLS:
		add_names(&filter->symbols, arg);
		return 0;
	case OPT_TIME:
		(strchr(arg, '%') ? parse_time_shares : parse_time)(state, filter, arg);
		return 0;
	case OPT_PID:
		add_ids(state, "--pid", &filter->pids, arg);
		return 0;
	case OPT_TID:
		add_ids(state, "--tid", &filter->tids, arg);
		return 0;
	case 'C':
		add_cpus(state, &filter->cpus, arg);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static error_t parse_file_option(int key, char *arg, struct argp_state *state)
{
	if (key != 'i')
		return ARGP_ERR_UNKNOWN;
	input_add(state->input, arg);
	return 0;
}

const struct argp input_file_argp = {
	(const struct argp_option[]){
		{ "input", 'i', "FILE", 0,
		  "The recording to read (default perf.data); - is standard input" },
		{ 0 },
	},
	parse_file_option,
};

const struct argp input_class_argp = {
	(const struct argp_option[]){
		{ "lock-parent", OPT_LOCK_PARENT, NULL, 0,
		  "Charge time in lock code to the function that took the lock" },
		{ "locks", OPT_LOCKS, "CLASS,...", 0,
		  "What lock code is: text, spin (the default), sleep, wrapper, user or all" },
		{ 0 },
	},
	parse_class_option,
};

const struct argp input_spinning_argp = {
	(const struct argp_option[]){
		{ "only-spinning", OPT_ONLY_SPINNING, NULL, 0,
		  "Count only spinning as lock time, and not acquiring or releasing" },
		{ 0 },
	},
	parse_class_option,
};

const struct argp input_lock_argp = {
	(const struct argp_option[]){
		{ "lock-func", OPT_LOCK_FUNC, "REGEX", 0, "Functions that are lock code too" },
		{ "depth", OPT_DEPTH, "N", 0,
		  "Keep N frames of each chain; its lock code counts as one" },
		{ "max-stack", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
		{ 0 },
	},
	parse_lock_option,
	.children = (const struct argp_child[]){ { &input_class_argp }, { 0 } },
};

const struct argp input_symbol_argp = {
	(const struct argp_option[]){
		{ "kallsyms", OPT_KALLSYMS, "FILE", 0,
		  "The recorded kernel's kallsyms or System.map; - is standard input" },
		{ "vmlinux", OPT_VMLINUX, "FILE", 0, "The recorded kernel's ELF image" },
		{ "symfs", OPT_SYMFS, "DIR", 0, "Look for binaries under DIR" },
		{ "force", OPT_FORCE, NULL, 0,
		  "Use a --kallsyms or --vmlinux that does not match" },
		{ "debuginfod", OPT_DEBUGINFOD, NULL, 0,
		  "Fetch debug files from $DEBUGINFOD_URLS" },
		{ "no-demangle", OPT_NO_DEMANGLE, NULL, 0, "Leave C++ and Rust names as they are" },
		{ "inline", OPT_INLINE, NULL, 0,
		  "Show inlined functions in call chains; report and script do so unasked for "
		  "DWARF stacks and with --vmlinux" },
		{ "no-inline", OPT_NO_INLINE, NULL, 0, "Leave them out" },
		{ "jobs", OPT_JOBS, "N", 0, "Use at most N threads; the result is the same" },
		{ 0 },
	},
	parse_symbol_option,
};

const struct argp input_filter_argp = {
	(const struct argp_option[]){
		{ "comms", OPT_COMMS, "NAME,...", 0, "Only threads with these names" },
		{ "dsos", OPT_DSOS, "NAME,...", 0, "Only samples charged to these files" },
		{ "symbols", OPT_SYMBOLS, "NAME,...", 0,
		  "Only samples charged to these functions" },
		{ "time", OPT_TIME, "START,STOP", 0,
		  "Only this span, in seconds as script prints them, or in percent as 10%-50%" },
		{ 0 },
	},
	parse_filter_option,
};

const struct argp input_task_argp = {
	(const struct argp_option[]){
		{ "pid", OPT_PID, "PID,...", 0, "Only these processes" },
		{ "tid", OPT_TID, "TID,...", 0, "Only these threads" },
		{ "cpu", 'C', "LIST", 0, "Only these CPUs, such as 0,4-7" },
		{ 0 },
	},
	parse_filter_option,
};

static const struct argp_child children[] = {
	{ &input_file_argp, 0, "Input:", 1 },
	{ &input_lock_argp, 0, "Locks:", 2 },
	{ &input_filter_argp, 0, "Filters:", 3 },
	{ &input_task_argp, 0, "Filters by task and CPU:", 4 },
	{ &input_symbol_argp, 0, "Symbols:", 5 },
	{ &input_letter_argp },
	{ 0 },
};

/* perf's letters for these mean other things in the commands that also record. */
static error_t parse_letter(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'c':
		return parse_filter_option(OPT_COMMS, arg, state);
	case 'd':
		return parse_filter_option(OPT_DSOS, arg, state);
	case 'S':
		return parse_filter_option(OPT_SYMBOLS, arg, state);
	case 'k':
		return parse_symbol_option(OPT_VMLINUX, arg, state);
	case 'f':
		return parse_symbol_option(OPT_FORCE, arg, state);
	}
	return ARGP_ERR_UNKNOWN;
}

const struct argp input_letter_argp = {
	(const struct argp_option[]){
		{ NULL, 'd', "NAME,...", OPTION_HIDDEN },
		{ NULL, 'S', "NAME,...", OPTION_HIDDEN },
		{ NULL, 'k', "FILE", OPTION_HIDDEN },
		{ NULL, 'f', NULL, OPTION_HIDDEN },
		{ 0 },
	},
	parse_letter,
};

static error_t parse_input(int key, char *arg, struct argp_state *state)
{
	for (size_t i = 0; key == ARGP_KEY_INIT && children[i].argp; i++)
		state->child_inputs[i] = state->input;
	return parse_letter(key, arg, state);
}

const struct argp input_argp = {
	(const struct argp_option[]){
		{ NULL, 'c', "NAME,...", OPTION_HIDDEN },
		{ 0 },
	},
	parse_input,
	.children = children,
};

static unsigned int stdin_readers(const struct input *input)
{
	unsigned int count = !g_strcmp0(input->options.symbols.kallsyms, STANDARD_INPUT);

	for (unsigned int i = 0; input->names && i < input->names->len; i++)
		count += !strcmp(input->names->pdata[i], "-");
	return count;
}

GPtrArray *input_paths(const struct input *input, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	if (!input->names && access(DEFAULT_INPUT, F_OK)) {
		fail(error,
		     "there is no " DEFAULT_INPUT " here; make one with 'lprof record', name "
		     "a recording with -i, or read a pipe with -i -");
		return NULL;
	}
	if (stdin_readers(input) > 1) {
		fail_usage(error, "standard input can be read only once; give the other inputs as "
				  "files, or as <(COMMAND)");
		return NULL;
	}
	for (unsigned int i = 0; i < (input->names ? input->names->len : 1); i++) {
		if (!runs_list(input->names ? input->names->pdata[i] : DEFAULT_INPUT, paths, error))
			return NULL;
	}
	return g_steal_pointer(&paths);
}

bool input_check_single(const GPtrArray *paths, GError **error)
{
	return paths->len == 1 ||
	       fail_usage(error,
			  "this command reads one recording, not %u; choose one, as in -i %s",
			  paths->len, (char *)paths->pdata[0]);
}

struct recording *input_open(const struct input *input, GError **error)
{
	g_autoptr(GPtrArray) paths = input_paths(input, error);

	if (!paths || !input_check_single(paths, error))
		return NULL;
	return recording_open(paths->pdata[0], &input->options, error);
}

char *input_help_keys(int key G_GNUC_UNUSED, const char *text, void *input G_GNUC_UNUSED)
{
	if (!text || !strstr(text, "{keys}"))
		return (char *)text;

	g_autofree char *names = attribute_names(" or ");
	GString *help = g_string_new(text);

	g_string_replace(help, "{keys}", names, 0);
	return g_string_free(help, false);
}
