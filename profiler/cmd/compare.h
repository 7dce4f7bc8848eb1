/* The options that diff and trend share, as an argp child. */
#pragma once

#include "profiler/cmd/input.h"
#include "profiler/compare/study.h"
#include "profiler/output/json.h"
#include "profiler/output/table.h"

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

struct study_printers {
	void (*table)(const struct study *study, const struct table_style *style, FILE *out);
	void (*markdown)(const struct study *study, FILE *out);
	struct json_object *(*json)(const struct study *study);
	void (*csv)(const struct study *study, FILE *out);
	void (*html)(const struct study *study, FILE *out);
};

/** Also says on standard error what a reader of this format might not see. */
void compare_print(const struct study *study, enum compare_format format,
		   const struct study_printers *print);
