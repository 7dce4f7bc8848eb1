/* Locations to frames, each named once, and chains to traces. */
#pragma once

#include "profiler/model/machine.h"

struct trace_options {
	bool lock_parent;
	unsigned int classes; /* exactly what the walk is to treat as lock code */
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

unsigned int namer_lines(struct namer *namer, const struct frame *frame,
			 const struct source_line **ret);
