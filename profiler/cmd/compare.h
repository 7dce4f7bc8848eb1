/* The options that diff and trend share, as an argp child. */
#pragma once

#include "profiler/cmd/input.h"
#include "profiler/compare/study.h"

enum compare_format {
	FORMAT_TABLE,
	FORMAT_MARKDOWN,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,
};

/* Starts zeroed. */
struct compare_arguments {
	struct input input;
	struct compare_options options;
	enum compare_format format;
	bool normalized, limited; /* --normalize and --percent-limit were given */
};

extern const struct argp compare_argp;

/** Takes "10" or "10%". */
double compare_percent(struct argp_state *state, const char *option, const char *arg, double max);

/** Says on standard error what a reader of this format might not see. */
void compare_say_warnings(const struct study *study, enum compare_format format);
