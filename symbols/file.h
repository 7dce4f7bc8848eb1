/* Reading files whose names or contents cannot be trusted. */
#pragma once

#include "symbols/error.h"

/* The most that a table of symbols may hold, once decompressed. */
#define SYMBOL_FILE_MAX (256u << 20)

/** Opens a regular file for reading. A FIFO or device is never opened. -1 on failure. */
int file_open_regular(const char *path, GError **error);

/** Reads from @fd to its end. Fails past SYMBOL_FILE_MAX bytes. */
GBytes *file_read(int fd, GError **error);

/** Undoes gzip, xz or zstd, and fails past @max bytes. Other bytes are given back as they are. */
GBytes *file_decompress(GBytes *bytes, size_t max, GError **error);
