/* Return addresses from the first kernel chains, by which a bare kallsyms is judged. */
#pragma once

#include "profiler/model/kernel/kernel.h"

/* Starts zeroed. */
struct return_addresses {
	unsigned int chains, others; /* samples seen with a kernel chain, and without */
	GHashTable *returns;	     /* a set of uint64_t */
};

void return_addresses_deinit(struct return_addresses *addresses);

/** Returns whether more is wanted. */
bool return_addresses_add(struct return_addresses *addresses, const struct sample *sample);

/** Reads it from the start of a recording, for a caller that needs names before it has samples. */
void return_addresses_read(struct return_addresses *addresses, const char *path);

/** kernel_load(), with what there is. */
bool return_addresses_load_kernel(struct return_addresses *addresses, struct kernel *kernel,
				  GError **error);
