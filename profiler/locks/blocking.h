/*
 * Holding is not blocking: a thread that holds a lock while nobody wants it costs nothing. Samples
 * do not say who waited for whom, so this estimates it for one lock. Each thread's spinning is
 * shared among the other threads' holders, by how long they held.
 */
#pragma once

#include <stdint.h>

struct blocking;

struct blocking *blocking_create(void);
void blocking_destroy(struct blocking *blocking);

/** A thread in the lock's code. @instance is 0 if unknown, and @spinning_period may be. */
void blocking_add_waiter(struct blocking *blocking, int32_t pid, int32_t tid, uint64_t instance,
			 uint64_t spinning_period);
/** blocking_settle() adds to *@blame the spinning that this holding caused. */
void blocking_add_holder(struct blocking *blocking, int32_t pid, int32_t tid, uint64_t period,
			 double *blame);

/** Call once. Spinning that no holder can explain is charged to none. */
void blocking_settle(struct blocking *blocking);
