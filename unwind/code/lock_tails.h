/*
 * Lock code that has no name. glibc's pthread_mutex_unlock() and others just jump to an internal
 * function, so the name that says "lock" is not on the stack, and a stripped library has no other.
 */
#pragma once

#include "symbols/elf/binary.h"
#include "symbols/kernel/locks.h"

/** The unnamed functions that @binary's lock functions end in. @binary may be NULL. */
GArray *lock_tails_find(struct binary *binary);

/** The role of the lock function that leads to a file offset. All zero if none does. */
struct lock_role lock_tails_role(const GArray *tails, uint64_t offset);
