/* The options of a recorder, as argp children. The input of each is one struct record_options. */
#pragma once

#include "profiler/cmd/command.h"
#include "profiler/record/options.h"

/* -e --filter -F -c */
extern const struct argp record_event_argp;

/*
 * -g --call-graph --depth --lock-reserve --lock-func. A command that also reads the recording takes
 * the depth and the pattern from here.
 */
extern const struct argp record_chain_argp;

/* -m --duration --include-self --exclude-perf --all-cgroups */
extern const struct argp record_capture_argp;
extern const struct argp record_aggregate_argp; /* --aggregate -M */
extern const struct argp record_keeping_argp;	/* --switch-output --switch-max-files --overwrite */
