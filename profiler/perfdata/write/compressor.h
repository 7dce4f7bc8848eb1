/* Turns records into COMPRESSED records that perf 6.1 reads. */
#pragma once

#include <glib.h>

struct compressor;

struct compressor *compressor_create(int level);
void compressor_destroy(struct compressor *compressor);

/** The result belongs to @compressor, until the next call. */
const GByteArray *compressor_run(struct compressor *compressor, const void *records, size_t size);
