/* Counts a target's events in the kernel, by task and chain, with BPF. */
#pragma once

#include "profiler/capture/bpf/event_counter_maps.h"
#include "profiler/capture/capture.h"

struct event_counter_options {
	unsigned int entries; /* the most distinct tasks and chains between two reads */
	pid_t command;	      /* held before its exec, if it is the target */
	bool include_self;
	const struct capture *capture; /* whose rings are told when an event is throttled */
};

typedef struct event_counter EventCounter;

/**
 * Does all that the kernel or a lack of rights can refuse. Nothing is counted yet. Each of @specs
 * (struct event_spec) says by its attr what to take of a hit: the chain, arm64's link register and
 * the cgroup.
 */
struct event_counter *event_counter_create(const GPtrArray *specs, struct target *target,
					   const struct event_counter_options *options,
					   GError **error);
void event_counter_destroy(struct event_counter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventCounter, event_counter_destroy)

/** The default for options.entries: more with more CPUs, within a bound on memory. */
unsigned int event_counter_entries(const GPtrArray *specs, const struct target *target);

bool event_counter_enable(struct event_counter *counter, GError **error);
/** After capture_add_cpu(). */
bool event_counter_add_cpu(struct event_counter *counter, int cpu, GError **error);
void event_counter_disable(struct event_counter *counter);

/* Since the last read. */
struct counter_losses {
	uint64_t dropped; /* for want of room */
	uint64_t skipped; /* by the kernel, whoever's they were */
};

typedef void counted_visitor(void *context, const struct counted_hits *hits);

/**
 * Visits and forgets all that was counted so far, while counting goes on. It first waits some
 * milliseconds for the programs that are running.
 */
bool event_counter_read(struct event_counter *counter, counted_visitor *visit, void *context,
			struct counter_losses *ret, GError **error);
