/* The kernel's lock code and helpers as address ranges, for trimming chains without naming them. */
#pragma once

#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/locks.h"

typedef struct lock_ranges LockRanges;

/** @extra is the --lock-func pattern or NULL. Nothing is borrowed. */
struct lock_ranges *lock_ranges_create(const struct kallsyms *kallsyms, const GRegex *extra);
void lock_ranges_destroy(struct lock_ranges *ranges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockRanges, lock_ranges_destroy)

/** Look a return address up at @address - 1. Any number of threads may call this. */
struct lock_role lock_ranges_role(const struct lock_ranges *ranges, uint64_t address);
