#include "profiler/cmd/target.h"

#include "profiler/output/destination.h"

enum {
	OPTION_NO_INHERIT = 0x100
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "Targets (with one, a command only sets the duration):" },
	{ "pid", 'p', "PID[,PID]", 0, "Processes, with their threads and all their descendants" },
	{ "tid", 't', "TID[,TID]", 0, "Threads, without the tasks that they start" },
	{ "cgroup", 'G', "PATH[,PATH]", 0,
	  "Cgroups and those below them; absolute, or under the cgroup mount" },
	{ "cpu", 'C', "LIST", 0,
	  "CPUs such as 0,2-4: all that runs there, or a limit on -p, -t or -G" },
	{ "all-cpus", 'a', NULL, 0, "The whole system (the default without a command)" },
	{ "no-inherit", OPTION_NO_INHERIT, NULL, 0,
	  "Leave out the child processes of -p or of the command" },
	{ 0 },
};

/* Spaces and newlines separate too, for -p "$(pidof NAME)" and -p "$(pgrep NAME)". */
static void add_ids(struct argp_state *state, const char *option, const char *arg, GArray **ids)
{
	g_auto(GStrv) words = g_strsplit_set(arg, ", \t\r\n", -1);
	bool any = false;

	if (!*ids)
		*ids = g_array_new(false, false, sizeof(pid_t));
	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		if (g_str_has_prefix(*word, "function"))
			argp_error(state, "%s takes ids; perf ftrace's -t is --tracer here",
				   option);
		if (g_ascii_isalpha(**word))
			argp_error(state, "%s takes ids, not names; try %s \"$(pgrep NAME)\"",
				   option, option);

		pid_t id = option_integer(state, option, *word, 1, INT_MAX);

		g_array_append_val(*ids, id);
		any = true;
	}
	if (!any)
		argp_error(state, "%s needs at least one id", option);
}

static void add_cpus(struct argp_state *state, const char *arg, GArray **cpus)
{
	g_autoptr(GArray) old = *cpus;
	g_autofree char *old_list = old ? cpus_format(old) : NULL;
	g_autofree char *list = old ? g_strjoin(",", old_list, arg, NULL) : g_strdup(arg);
	GError *error = NULL;

	*cpus = cpus_parse(list, &error);
	option_check(state, "--cpu", error);
}

static void add_cgroups(struct argp_state *state, const char *arg, GPtrArray **names)
{
	g_auto(GStrv) words = g_strsplit(arg, ",", -1);

	/* An empty name, as from an unset variable, would be the root: every task. */
	if (!*arg || g_strv_contains((const char *const *)words, ""))
		argp_error(state, "--cgroup has an empty name; the root cgroup is '/'");
	if (!*names)
		*names = g_ptr_array_new_with_free_func(g_free);
	for (char **word = words; *word; word++)
		g_ptr_array_add(*names, g_strdup(*word));
}

static bool is_stray_number(char **command)
{
	g_autofree char *program = command ? g_find_program_in_path(command[0]) : NULL;

	return command && !program &&
	       g_ascii_string_to_unsigned(command[0], 10, 0, INT_MAX, NULL, NULL);
}

static void check_combination(struct argp_state *state, const struct target *target)
{
	enum target_kind kind = target_kind(target);

	if (kind == TARGET_TASKS && target->cgroup_names)
		argp_error(state, "choose tasks (-p, -t) or cgroups (-G), not both");
	if (kind == TARGET_TASKS && target->all)
		argp_error(state, "choose tasks (-p, -t) or the whole system (-a), not both");
	if ((kind == TARGET_TASKS || target->cpu_list) && is_stray_number(target->command))
		argp_error(state,
			   "%s is no command; join ids or CPUs with commas, or quote \"$(pidof "
			   "NAME)\"",
			   target->command[0]);
	if (target->no_inherit && kind != TARGET_TASKS && kind != TARGET_COMMAND)
		argp_error(state, "--no-inherit needs -p, -t or a command as the target");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct target *target = state->input;

	switch (key) {
	case 'p':
		add_ids(state, "--pid", arg, &target->pids);
		return 0;
	case 't':
		add_ids(state, "--tid", arg, &target->tids);
		return 0;
	case 'G':
		add_cgroups(state, arg, &target->cgroup_names);
		return 0;
	case 'C':
		add_cpus(state, arg, &target->cpu_list);
		return 0;
	case 'a':
		target->all = true;
		return 0;
	case OPTION_NO_INHERIT:
		target->no_inherit = true;
		return 0;
	case ARGP_KEY_ARGS:
		target->command = state->argv + state->next;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		check_combination(state, target);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp target_argp = { options, parse_option };

void target_check_use(struct argp_state *state, const struct target *target, bool reads,
		      const char *output, uint64_t duration_ns)
{
	if (reads &&
	    (target->command || target->all || target->cgroup_names || output || duration_ns))
		argp_error(state, "-i reads a recording; a command, -a, -G, -o and --duration are "
				  "for making one");
	if (output &&
	    (destination_is_stdout(output) || (g_file_test(output, G_FILE_TEST_EXISTS) &&
					       !g_file_test(output, G_FILE_TEST_IS_REGULAR))))
		argp_error(state, "-o takes a regular file, which is read again for the result");
}
