/* One location that stands for all of a function, so that its samples are named and summed once. */
#pragma once

#include "profiler/model/tracer.h"
#include "symbols/radix_sort.h"

/**
 * Sorts @leaves, whose keys are locations, and changes each key to the first in its function, or in
 * the unnamed code of its file. It reads symbols, so the recording must have been read to its end.
 */
void stand_ins_choose(struct tracer *tracer, struct keyed *leaves, size_t count);
