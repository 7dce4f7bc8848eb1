/* Finds the loops in which a function waits for another CPU. */
#pragma once

#include "unwind/code/instruction.h"

/**
 * For each instruction, whether it is in a short loop that pauses, retries an atomic exchange, or
 * does nothing but read one place and test it. Free the result.
 */
bool *spin_loops_find(const GArray *instructions);
