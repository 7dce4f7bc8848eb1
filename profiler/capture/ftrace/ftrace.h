/* The kernel's function tracers, aimed at a target, in a buffer of lprof's own where possible. */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/capture/tracefs.h"

enum tracer {
	TRACER_FUNCTION,
	TRACER_GRAPH,
	TRACER_DEFAULT, /* the graph, if the kernel has it */
};

/* The kernel's names for the first two, and NULL. */
extern const char *const tracer_names[];

enum ftrace_filter {
	FILTER_TRACE,
	FILTER_NOTRACE,
	FILTER_GRAPH,
	FILTER_NOGRAPH,
	FTRACE_FILTERS,
};

struct ftrace_options {
	enum tracer tracer;
	GPtrArray *filters[FTRACE_FILTERS]; /* of globs, or NULL */
	uint64_t buffer_kb;		    /* for each CPU; 0 keeps the kernel's size */
	bool include_self;
	uint64_t delay_ns;

	/* The function tracer's. */
	bool call_graph, irq_info;

	/* The graph tracer's; 0 is no limit. */
	unsigned int depth, threshold_us;
	bool no_sleep_time, no_irqs, verbose;
};

typedef struct ftrace Ftrace;

/** The functions that can be traced, one a line. The caller frees it. */
char *ftrace_functions(const struct tracefs *tracefs, GError **error);

/**
 * Clears what killed runs left, and sets the tracer up. @command is the held command's pid, or 0.
 * @tracefs, @target and @notes must outlive the result.
 */
struct ftrace *ftrace_start(const struct tracefs *tracefs, const struct ftrace_options *options,
			    struct target *target, pid_t command, GPtrArray *notes, GError **error);
/** Leaves the kernel as it was found, and adds a note if events were lost. */
void ftrace_destroy(struct ftrace *ftrace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ftrace, ftrace_destroy)

/** Nothing is traced before this. */
bool ftrace_enable(struct ftrace *ftrace, GError **error);

/** Appends some of the trace, which is untrusted text. False if there is none just now. */
bool ftrace_read(struct ftrace *ftrace, GString *text);

/** Keeps up with the target; call it often. Sets @exited once the target has no more to trace. */
bool ftrace_update(struct ftrace *ftrace, bool *exited, GError **error);

/** Stops tracing. What was traced can still be read, but ftrace_update() may not be called. */
void ftrace_stop(struct ftrace *ftrace);
