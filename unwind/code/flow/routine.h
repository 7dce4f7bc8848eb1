/* A function's operations, found by following its jumps, so that data is never taken for code. */
#pragma once

#include "unwind/code/flow/program.h"

/**
 * An array of struct operation, which starts at the entry. One that does not jump, return or stop
 * goes on to the next. NULL if the code cannot be read or is too large.
 */
GArray *routine_decode(struct program *program, const struct function *function);

/** The function whose unlikely paths are in @cold, or NULL. */
struct function *routine_of_cold_part(struct program *program, const struct function *cold);
