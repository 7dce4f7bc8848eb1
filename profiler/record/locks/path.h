/* A sample's kernel frames, as its reader will have them: see unwind/facts/lock_facts.h. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/kernel/lock_ranges.h"

#define KERNEL_PATH_MAX 256

/* Borrowed. */
struct path_symbols {
	const struct kallsyms *kallsyms;
	const struct lock_ranges *ranges;
};

struct kernel_path {
	unsigned int depth;
	uint64_t ips[KERNEL_PATH_MAX];
};

/** False unless @sample was taken in the kernel, and has a chain. */
bool kernel_path_of_sample(const struct path_symbols *symbols, const struct sample *sample,
			   struct kernel_path *ret);

/** The length of the lock part that @classes give the path @ips, which is the parent's index. */
unsigned int kernel_path_lock_part(const struct path_symbols *symbols, const uint64_t *ips,
				   unsigned int depth, unsigned int classes);
