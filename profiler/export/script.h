/* Samples as text, laid out as perf script does, for the tools that read that. */
#pragma once

#include <stdio.h>

#include "profiler/model/recording.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_IP = 1 << 8,
	FIELD_SYM = 1 << 9,
	FIELD_SYMOFF = 1 << 10,
	FIELD_DSO = 1 << 11,
	FIELD_SRCLINE = 1 << 12,
	FIELD_CGROUP = 1 << 13,
};

/* Each event has perf's default fields, with these changes. */
struct script_options {
	unsigned int add, remove; /* enum script_field */
	bool nanoseconds;
	bool hide_chains;
	bool header;
};

/** Parses -F: the fields to print, or changes such as "+pid,-period". */
bool script_parse_fields(const char *list, struct script_options *options, GError **error);

/** Prints the rest of @recording, which must be ordered. Returns how many samples that was. */
uint64_t script_print(struct recording *recording, const struct script_options *options, FILE *out);
