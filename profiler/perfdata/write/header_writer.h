/* The bytes that a writer puts before and after the timed records. */
#pragma once

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/header.h"

/** All from the start of a file up to its first timed record. @ret is a copy of its header. */
void envelope_open_file(GByteArray *out, const struct header *header, int zstd_level,
			struct file_header *ret);
/** The same for a pipe. */
bool envelope_open_pipe(GByteArray *out, const struct header *header, int zstd_level,
			GError **error);

/** The records that end either form, to be written at @offset. */
void envelope_close(GByteArray *out, const struct header *header, uint64_t offset);

/** A file's features, to be written where the data of @file ends. Sets their bits in it. */
void envelope_features(GByteArray *out, const struct header *header, int zstd_level,
		       struct file_header *file);
