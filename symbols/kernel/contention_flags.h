/* The flags of the tracepoint lock:contention_begin. BPF programs include this too. */
#pragma once

#define WAIT_SPIN 1 /* with WAIT_MUTEX, optimistically */
#define WAIT_READ 2
#define WAIT_WRITE 4
#define WAIT_RT 8
#define WAIT_PERCPU 16
#define WAIT_MUTEX 32

#define WAIT_IS_FOR_SPINLOCK(flags) (((flags) & (WAIT_SPIN | WAIT_MUTEX)) == WAIT_SPIN)
