/* The bytes that a writer puts before and after the timed records. */
#pragma once

#include "profiler/perfdata/format.h"
#include "profiler/perfdata/header.h"

/** All from the start of a file up to its first timed record. @ret is a copy of its header. */
void header_write_file_start(GByteArray *out, const struct header *header, int zstd_level,
			     struct file_header *ret);
/** The same for a pipe. */
bool header_write_pipe_start(GByteArray *out, const struct header *header, int zstd_level,
			     GError **error);

/** The records that end either form, to be written at @offset. */
void header_write_closing(GByteArray *out, const struct header *header, uint64_t offset);

/** A file's features, to be written where the data of @file ends. Sets their bits in it. */
void header_write_features(GByteArray *out, const struct header *header, int zstd_level,
			   struct file_header *file);
