/* Locations to frames, each named once, and chains to traces. */
#pragma once

#include "profiler/model/machine.h"

struct trace_options {
	bool lock_parent, only_spinning;
	unsigned int classes;	  /* exactly what the walk is to treat as lock code */
	GHashTable *not_wrappers; /* as in struct lock_options */
	GHashTable
		*later_wrappers; /* those that the recorder did not know as it trimmed, or NULL */
	unsigned int depth;
	bool user_inlines, kernel_inlines;
};

struct namer;

/** Both arguments must outlive the result. @lock_func may be NULL. */
struct namer *namer_create(struct machine *machine, const GRegex *lock_func);
void namer_destroy(struct namer *namer);

/** The kernel's symbols must be loaded. The array of frames is valid until the next call. */
void namer_trace(struct namer *namer, const location_t *locations, unsigned int count,
		 const struct trace_options *options, struct trace *ret);

/**
 * Cuts a kernel chain after any lock parent that it may have, and that one's caller. False, and
 * only the leaf is left, if no lock code is within reach.
 */
bool namer_keep_lock_reach(struct namer *namer, struct chain *chain);

/** Names again what lies where the kernel has just made or removed code. */
void namer_kernel_changed(struct namer *namer, uint64_t start, uint64_t length);

unsigned int namer_lines(struct namer *namer, const struct frame *frame,
			 const struct source_line **ret);
