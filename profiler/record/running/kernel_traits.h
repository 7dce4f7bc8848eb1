/* What the running kernel is like, as far as sampling its locks depends on it. */
#pragma once

#include "symbols/kernel/kallsyms.h"

/* @kallsyms may be NULL in both. */

/** How many frames longer than usual its lock parts can be. */
unsigned int kernel_extra_lock_frames(const struct kallsyms *kallsyms);

/** Whether its PMU's interrupt also comes while interrupts are off. @arch is as uname -m. */
bool kernel_pmu_has_nmi(const struct kallsyms *kallsyms, const char *arch);
