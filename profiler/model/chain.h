/* A sample's addresses to locations: splitting at markers, unwinding, and the link register. */
#pragma once

#include "profiler/model/machine.h"
#include "profiler/model/unwinder.h"

/* It owns @unwinder, which it makes on first use, and borrows the rest. */
struct chain_builder {
	struct machine *machine;
	const struct header *header;
	uint64_t *unwind_ends;	 /* counts by enum unwind_end */
	unsigned int user_limit; /* the most frames worth unwinding */
	struct unwinder *unwinder;
};

void chain_builder_deinit(struct chain_builder *builder);

/** The sampled address alone. */
static inline void chain_leaf(struct machine *machine, const struct sample *sample,
			      struct chain *ret)
{
	unsigned int mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	ret->depth = 1;
	ret->addresses[0] = sample->ip;
	if (mode == PERF_RECORD_MISC_KERNEL)
		ret->locations[0] = machine_locate_kernel(machine, sample->ip);
	else if (mode == PERF_RECORD_MISC_USER)
		ret->locations[0] = maps_locate(
			tasks_get(machine->tasks, sample->pid, sample->tid)->process->maps,
			sample->ip);
	else
		ret->locations[0] = LOCATION_UNKNOWN;
}

/** Adds the callers to a chain_leaf(): the kernel's, and with @user the program's too. */
void chain_callers(struct chain_builder *builder, const struct sample *sample, bool user,
		   struct chain *chain);
