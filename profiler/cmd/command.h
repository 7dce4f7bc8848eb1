/* What a subcommand is, and what all of them share in parsing their options. */
#pragma once

#include <argp.h>
#include <stdint.h>

#include "symbols/error.h"

struct command {
	const char *name;
	const char *summary;
	/*
	 * Returns the exit status. If it sets @error, main() prints that, and a status of 0 becomes
	 * the error's code. argv[0] is "lprof NAME".
	 */
	int (*run)(int argc, char **argv, GError **error);
};

extern const struct command locks_command, record_command, report_command, diff_command,
	trend_command, script_command, annotate_command, top_command, latency_command,
	ftrace_command, export_command, list_command;

/*
 * For argp parsers. On a bad @arg these print one usage error that names @option, and exit with
 * status 2, as argp does for its own errors.
 */
uint64_t option_integer(struct argp_state *state, const char *option, const char *arg, uint64_t min,
			uint64_t max);
double option_number(struct argp_state *state, const char *option, const char *arg, double min,
		     double max);
/** With or without a percent sign. */
double option_percent(struct argp_state *state, const char *option, const char *arg, double max);
/** Takes ns, us, ms, s, m or h; a bare number counts in @unit_ns. Returns nanoseconds. */
uint64_t option_duration(struct argp_state *state, const char *option, const char *arg,
			 uint64_t unit_ns);
/** The index of @arg in @choices, which ends in NULL. Letter case does not matter, and "text" and
 * "table" are one word. */
unsigned int option_choice(struct argp_state *state, const char *option, const char *arg,
			   const char *const *choices);
/** Adds @arg to *@regex as one more alternative. The caller releases the result. */
void option_regex(struct argp_state *state, const char *option, const char *arg, GRegex **regex);
/** Makes @error, which may be NULL, a usage error about @option. */
void option_check(struct argp_state *state, const char *option, GError *error);
