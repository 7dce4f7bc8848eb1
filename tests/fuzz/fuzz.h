/* What libFuzzer's targets share. scripts/fuzz runs them. */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_KALLSYMS                            \
	"ffffffff81000000 T _text\n"             \
	"ffffffff81000000 T _stext\n"            \
	"ffffffff81001000 t __pfx_alloc_fd\n"    \
	"ffffffff81001010 t alloc_fd.isra.0\r\n" \
	"ffffffff81002000 T __lock_text_start\n" \
	"ffffffff81002000 T _raw_spin_lock\n"    \
	"ffffffff81003000 T __lock_text_end\n"   \
	"ffffffff81004000 T _etext\n"            \
	"ffffffff82000000 D _edata\n"            \
	"ffffffffc0001000 t ext4_read\t[ext4]\n" \
	"ffffffffc0101000 t bpf_prog_01_probe\t[bpf]\n"

#define FUZZ_LOCK_SITE 0xffffffff81001010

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
