/* Converts recordings for other tools. A format is one row of export_formats[]. */
#pragma once

#include <stdio.h>

#include "profiler/model/recording.h"

struct export_job;

struct export_format {
	const char *name;
	/* Writes the content of a file, or is NULL for CTF, which is a directory. */
	bool (*write)(struct export_job *job, FILE *out, GError **error);
	bool merges; /* several recordings; the others take exactly one */
	bool for_terminals;
	bool takes_event, takes_weight, takes_only_locks;
};

/* Ends with a NULL name. */
extern const struct export_format export_formats[];

struct export_options {
	const struct export_format *format;
	const char *output; /* "-" is standard output */
	const char *event;  /* interned; NULL for the format's default */
	bool by_period, only_locks;
};

/** Replaces the output only when all went well, and never a recording. Warns on standard error. */
bool export_recordings(const GPtrArray *paths, const struct recording_options *reading,
		       const struct export_options *options, GError **error);
