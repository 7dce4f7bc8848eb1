/* From a recording's samples to their chains, and from chains to names and lock parents. */
#pragma once

#include "profiler/model/chain.h"
#include "profiler/model/kernel/return_addresses.h"
#include "profiler/model/options.h"

struct tracer {
	struct machine *machine;		 /* borrowed */
	const struct recording_options *options; /* likewise */
	struct chain_builder builder;
	struct namer *namer;
	struct return_addresses returns;
	bool wants_returns, kernel_loaded, has_stacks;
	unsigned int classes;	    /* tracer_classes() of the recording's own lock options */
	GHashTable *later_wrappers; /* as in struct trace_options */
	GError *error;		    /* from loading the kernel's symbols */
};

/** Unwinding counts in @unwind_ends. All arguments must outlive @tracer. */
void tracer_init(struct tracer *tracer, struct machine *machine,
		 const struct recording_options *options, uint64_t *unwind_ends);
void tracer_deinit(struct tracer *tracer);

/** Call at the first sample. @path is NULL if the recording cannot be opened a second time. */
void tracer_start(struct tracer *tracer, const struct event *event, const char *path);
/** Call at the end. A kernel file that the user named is checked even if no frame needed it. */
void tracer_finish(struct tracer *tracer);

/** With its symbols loaded, unless that set @error. */
struct kernel *tracer_kernel(struct tracer *tracer);

/** What the walk treats as lock code: @locks, as this kernel and these stacks allow. */
unsigned int tracer_classes(const struct tracer *tracer, const struct lock_options *locks);

/** Whether two places in one function may be traced differently, as with inlined frames. */
bool tracer_looks_inside(const struct tracer *tracer);

bool tracer_needs_user_frames(const struct tracer *tracer, enum chain_need need);

/**
 * Locates @sample among the mappings as they are now, so call it before the next one is read.
 * CHAIN_LOCK_PARENT is enough only for the lock classes that the recording was opened with.
 */
void tracer_chain(struct tracer *tracer, const struct sample *sample, enum chain_need need,
		  struct chain *ret);

/** The chain of a stack that is in no sample: kernel return addresses, innermost first. */
void tracer_kernel_chain(struct tracer *tracer, const uint64_t *returns, unsigned int count,
			 struct chain *ret);

/**
 * Names a chain, finds its lock part and applies --depth. The array of frames is valid until the
 * next call. False if --dsos or --symbols rejects it. It is cheap enough to call for each sample,
 * but better called once for each distinct chain.
 */
bool tracer_trace(struct tracer *tracer, const struct lock_options *locks,
		  const location_t *locations, unsigned int depth, struct trace *ret);

/** As dso_lines(), for any frame. */
unsigned int tracer_lines(struct tracer *tracer, const struct frame *frame,
			  const struct source_line **ret);

/**
 * The one line that stands for a frame, or NULL: the innermost, or with @past_locks the innermost
 * that is not in an inlined lock wrapper, which is the line that calls spin_lock().
 */
const struct source_line *tracer_line(struct tracer *tracer, const struct frame *frame,
				      bool past_locks);
