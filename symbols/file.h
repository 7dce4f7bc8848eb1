/* Reading files whose names or contents cannot be trusted. */
#pragma once

#include <sys/types.h>

#include "symbols/error.h"

/* The most that a table of symbols may hold, once decompressed. */
#define SYMBOL_FILE_MAX (256u << 20)

/* The user, and the group, without any rights. */
#define NOBODY 65534

/** Opens a regular file for reading. A FIFO or device is never opened. -1 on failure. */
int file_open_regular(const char *path, GError **error);

/**
 * The same for a path that @user chose or controls. Root opens only what that user owns or could
 * open too, so that nobody can have a secret copied into a report.
 */
int file_open_for(uid_t user, const char *path, GError **error);

/** Whether @path leads to something that is there, and is no regular file. */
bool file_is_special(const char *path);

/** Reads from @fd to its end. Fails past @max bytes. */
GBytes *file_read_at_most(int fd, size_t max, GError **error);

static inline GBytes *file_read(int fd, GError **error)
{
	return file_read_at_most(fd, SYMBOL_FILE_MAX, error);
}

/** Undoes gzip, xz or zstd, and fails past @max bytes. Other bytes are given back as they are. */
GBytes *file_decompress(GBytes *bytes, size_t max, GError **error);
