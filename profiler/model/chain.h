/* A sample's addresses to locations: splitting at markers, unwinding, and the link register. */
#pragma once

#include "profiler/model/machine.h"
#include "profiler/model/user/unwinder.h"

/* It owns @unwinder, which it makes on first use, and borrows the rest. */
struct chain_builder {
	struct machine *machine;
	const struct header *header;
	uint64_t *unwind_ends;	 /* counts by enum unwind_end */
	unsigned int user_limit; /* the most frames worth unwinding */
	struct unwinder *unwinder;
};

void chain_builder_deinit(struct chain_builder *builder);

/** Adds the callers to a chain that holds its leaf: the kernel's, and with @user the program's too.
 */
void chain_callers(struct chain_builder *builder, const struct sample *sample, bool user,
		   struct chain *chain);
