/* What the flags of lock:contention_begin say about the lock. */
#pragma once

#include "symbols/kernel/contention_flags.h"
#include "symbols/kernel/locks.h"
#include "symbols/kernel/types.h"

/** The classes whose lock part ends at the call that takes this lock, and not one around it. */
static inline unsigned int contention_classes(uint32_t flags)
{
	return LOCK_TEXT | LOCK_SPIN | (WAIT_IS_FOR_SPINLOCK(flags) ? 0 : LOCK_SLEEP);
}

/** On PREEMPT_RT the address is that of a part that several types of lock share. */
static inline enum lock_type contention_lock_type(uint32_t flags)
{
	if (flags & WAIT_RT)
		return LOCK_TYPE_UNKNOWN;
	if (flags & WAIT_MUTEX)
		return LOCK_TYPE_MUTEX;
	if (flags & WAIT_PERCPU)
		return LOCK_TYPE_PERCPU_RWSEM;
	if (flags & WAIT_SPIN)
		return flags == WAIT_SPIN ? LOCK_TYPE_SPINLOCK : LOCK_TYPE_RWLOCK;
	return flags ? LOCK_TYPE_RWSEM : LOCK_TYPE_SEMAPHORE;
}
