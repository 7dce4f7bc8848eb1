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

/* Starts zeroed, but for an empty table in options.aliases. */
struct compare_arguments {
	struct input input;
	struct compare_options options;
	enum compare_format format;
	bool normalized, limited; /* --normalize and --percent-limit were given */
};

/* The places of its headings in --help. The one after the first is free for a command's own. */
enum {
	GROUP_COMPARISON = 1,
	GROUP_OUTPUT = 3,
	GROUP_LOCKS,
	GROUP_FILTERS,
	GROUP_TASKS,
	GROUP_SYMBOLS,
};

extern const struct argp compare_argp;

/** Says on standard error what a reader of this format might not see. */
void compare_say_warnings(const struct study *study, enum compare_format format);
