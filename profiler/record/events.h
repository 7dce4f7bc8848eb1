/* Decides what the kernel is asked for: which events, how often, and what each sample holds. */
#pragma once

#include "profiler/capture/event_spec.h"
#include "profiler/capture/target.h"
#include "profiler/record/options.h"

/**
 * The events (struct event_spec) that @options comes to for this user, machine and @target. What
 * had to give way goes to @notes. *@tracefs is opened if one is a tracepoint, and is the caller's.
 */
GPtrArray *events_plan(const struct record_options *options, const struct target *target,
		       struct tracefs **tracefs, GPtrArray *notes, GError **error);

/** Asks for so many more frames of each chain that has a limit. */
void events_add_reserve(GPtrArray *specs, unsigned int frames);

/** A size for the ring of each of @cpus that outlasts a pause in draining. */
unsigned int events_ring_pages(const GPtrArray *specs, unsigned int cpus);

bool events_sample_kernel(const GPtrArray *specs);
