/* The target options, as an argp child whose input is a zeroed struct target. */
#pragma once

#include "profiler/capture/target.h"
#include "profiler/cmd/command.h"

/*
 * -p -t -C -G -a --no-inherit, and the command. Parse with ARGP_IN_ORDER, and leave ARGP_KEY_ARG
 * unknown in the parent: the first word that is no option starts the command.
 */
extern const struct argp target_argp;

/** For a command that either records or @reads with -i: refuses the options that do not fit. */
void target_check_use(struct argp_state *state, const struct target *target, bool reads,
		      const char *output, uint64_t duration_ns);
