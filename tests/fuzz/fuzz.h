/* What libFuzzer's targets share. scripts/fuzz runs them. */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_PIPE_SIZE 65536

/** A descriptor that gives @data: with @stream, if it fits, one that cannot seek. */
static inline int fuzz_open(const uint8_t *data, size_t size, bool stream)
{
	int ends[2];

	if (stream && size <= FUZZ_PIPE_SIZE) {
		g_assert_true(!pipe(ends) && write(ends[1], data, size) == (ssize_t)size);
		close(ends[1]);
		return ends[0];
	}

	int fd = memfd_create("input", 0);

	g_assert_true(pwrite(fd, data, size, 0) == (ssize_t)size);
	return fd;
}
