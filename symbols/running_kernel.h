/* The kernel that this process runs on. */
#pragma once

#include "symbols/symbol.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/** Each has size 0 if the kernel does not tell. */
struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *module);
