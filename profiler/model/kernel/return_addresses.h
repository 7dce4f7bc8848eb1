/* Return addresses from the first kernel chains, by which a bare kallsyms is judged. */
#pragma once

#include "profiler/model/kernel.h"

/* Starts zeroed. */
struct evidence {
	unsigned int chains, others; /* samples seen with a kernel chain, and without */
	GHashTable *returns;	     /* a set of uint64_t */
};

void evidence_deinit(struct evidence *evidence);

/** Returns whether more is wanted. */
bool evidence_add(struct evidence *evidence, const struct sample *sample);

/** Reads it from the start of a recording, for a caller that needs names before it has samples. */
void evidence_read(struct evidence *evidence, const char *path);

/** kernel_load(), with what there is. */
bool evidence_load_kernel(struct evidence *evidence, struct kernel *kernel, GError **error);
