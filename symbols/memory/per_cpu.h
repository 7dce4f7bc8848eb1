/* Where each CPU has its copy of the kernel's per-CPU variables. */
#pragma once

#include "symbols/memory/view.h"

/** The start of each CPU's area, as uint64_t. Empty if they were not found. */
GArray *per_cpu_find_areas(const struct memory_view *view);

/** Some task that came from the slab allocator and lives for good, or 0. */
uint64_t per_cpu_find_task(const struct memory_view *view, const GArray *areas);
