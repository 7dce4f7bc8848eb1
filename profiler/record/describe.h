/* What a recording says about the machine that it is made on, and about its events. */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/perfdata/header.h"

/** Fills in all that is known of the machine and its kernel, identity included. */
void describe_machine(struct header *header);

/** Adds @specs (struct event_spec) with the ids 1, 2 and so on, and their tracepoints' formats. */
void describe_events(struct header *header, const GPtrArray *specs, const struct capture *capture);
