#include <locale.h>
#include <signal.h>

#include "profiler/cmd/command.h"
#include "profiler/cmd/elsewhere.h"
#include "profiler/output/terminal.h"

const char *argp_program_version = "lprof " LPROF_VERSION;

static const struct command *const commands[] = {
	&locks_command,	  &record_command, &report_command,   &diff_command,
	&trend_command,	  &script_command, &annotate_command, &top_command,
	&latency_command, &ftrace_command, &export_command,   &list_command,
};

static void print_help(FILE *out)
{
	fputs("Usage: lprof COMMAND [OPTION...]\n"
	      "Find which kernel lock costs time, who holds it, and which build made it worse.\n"
	      "\nCommands:\n",
	      out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nOptions:\n"
	      "  -h, --help     Show this help; lprof COMMAND --help shows a command's\n"
	      "  -V, --version  Show the version\n"
	      "\nExamples:\n"
	      "  lprof locks -- ./workload\n"
	      "  lprof record -g --depth 2 -- ./workload\n"
	      "  lprof report --lock-parent\n"
	      "  lprof diff --lock-parent old/ new/\n",
	      out);
}

/* Levenshtein's distance, a row at a time. */
static size_t edit_distance(const char *typed, const char *name)
{
	size_t length = strlen(name);
	g_autofree size_t *row = g_new(size_t, length + 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (g_ascii_tolower(*typed) != name[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static const struct command *find_command(const char *name, GError **error)
{
	const struct command *nearest = NULL;
	size_t best = 3;

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (!strcmp(name, commands[i]->name))
			return commands[i];

		size_t distance = edit_distance(name, commands[i]->name);

		if (strlen(name) > 2 && g_str_has_prefix(commands[i]->name, name))
			distance = 1;
		if (distance < best) {
			best = distance;
			nearest = commands[i];
		}
	}
	if (nearest)
		fail_usage(error, "'%s' is not a command; did you mean '%s'?", name, nearest->name);
	else
		fail_usage(error, "'%s' is not a command; 'lprof --help' lists them", name);
	return NULL;
}

static bool is_any(const char *arg, const char *word, const char *option, const char *letter)
{
	return !strcmp(arg, word) || !strcmp(arg, option) || !strcmp(arg, letter);
}

static int dispatch(int argc, char **argv, GError **error)
{
	char *help_argv[] = { argv[1], "--help", NULL };

	if (is_any(argv[0], "version", "--version", "-V")) {
		puts(argp_program_version);
		return 0;
	}
	if (is_any(argv[0], "help", "--help", "-h")) {
		if (argc == 1) {
			print_help(stdout);
			return 0;
		}
		argc = 2;
		argv = help_argv;
	} else if (argc == 2 && !strcmp(argv[1], "-h")) {
		argv[1] = "--help";
	}

	const struct command *command =
		elsewhere_check(argv, error) ? find_command(argv[0], error) : NULL;

	if (!command)
		return 0;

	g_autofree char *title = g_strconcat("lprof ", command->name, NULL);

	argv[0] = title;
	return command->run(argc, argv, error);
}

/* Recordings and large debug files are mapped, so this is how reading one fails. */
static void mapped_file_failed(int signal G_GNUC_UNUSED)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): it only writes, sets modes and exits */
	terminal_die("lprof: a file was truncated, or its disk failed, while it was being read; "
		     "run this again once it is whole\n");
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	setlocale(LC_CTYPE, "");
	signal(SIGBUS, mapped_file_failed);
	argp_err_exit_status = LPROF_ERROR_USAGE;
	if (argc < 2) {
		print_help(stderr);
		return LPROF_ERROR_USAGE;
	}

	int status = dispatch(argc - 1, argv + 1, &error);

	terminal_finish(error ? NULL : &error);
	if (!error)
		return status;
	say("%s", error->message);
	return status ?: error->domain == LPROF_ERROR ? error->code : LPROF_ERROR_FAILED;
}
