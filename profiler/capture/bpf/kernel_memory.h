/* Reads the running kernel's code and data, through /proc/kcore or else a BPF program. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

typedef struct kernel_memory KernelMemory;

/** @probe is an address that must be readable. The error names the setting that refused. */
struct kernel_memory *kernel_memory_open(uint64_t probe, GError **error);
void kernel_memory_close(struct kernel_memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelMemory, kernel_memory_close)

/** Any address is safe to try, from any thread. False unless all of it could be read. */
bool kernel_memory_read(struct kernel_memory *memory, uint64_t address, void *buffer, size_t size);
