/* /proc/kcore, which shows the running kernel's memory as an ELF core file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RUNNING_KCORE "/proc/kcore"

typedef struct kcore Kcore;

/** NULL, with errno set, if it cannot be opened. */
struct kcore *kcore_open(const char *path);
void kcore_close(struct kcore *kcore);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kcore, kcore_close)

/** Any number of threads may call this. Memory that is not mapped reads as zeros. */
bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer, size_t size);
