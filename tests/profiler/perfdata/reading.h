/* What the tests of the reader and the writer share. */
#pragma once

#include <criterion/criterion.h>

#include "profiler/perfdata/source.h"

static inline struct source *open_source(const char *path, bool ordered)
{
	struct source_options options = { .ordered = ordered, .read_ahead = true };
	g_autoptr(GError) error = NULL;
	struct source *source = source_open(path, &options, &error);

	cr_assert(source, "%s", error ? error->message : "");
	return source;
}

/** Reads to the end, and counts the samples that parse. */
static inline uint64_t count_samples(struct source *source)
{
	const struct record *records;
	struct sample sample = { 0 };
	uint64_t samples = 0;

	for (ssize_t count; (count = source_read(source, &records, NULL)) > 0;) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++)
			samples += sample_parse(&records[i], &sample);
	}
	return samples;
}
