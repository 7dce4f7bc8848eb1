/* The kernel that this process runs on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "symbols/symbol.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/** Each has size 0 if the kernel does not tell. */
struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *module);

/** Whether @release is that of the running kernel, as uname -r gives it. */
bool running_kernel_has_release(const char *release);
bool running_kernel_has_boot_id(const char *boot_id);

/** Copies memory from /proc/kcore. False if there is no such file, or no privilege. */
bool running_kernel_read(uint64_t address, void *buffer, size_t size);
