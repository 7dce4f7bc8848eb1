/* The signals that end a capture, taken from a descriptor so that it can end in good order. */
#pragma once

#include "profiler/capture/workload.h"

/**
 * Blocks them, and returns a descriptor that polls readable when one arrives, or -1. SIGPIPE and
 * SIGXFSZ are blocked too, so that writes fail instead, and SIGUSR2, which only asks a recorder to
 * write. Call it before starting threads.
 */
int stop_signals_open(GError **error);
/** Forgets those that have come, and lets the next one end the process. */
void stop_signals_close(int fd);

/**
 * Takes one signal from @fd and returns it, or 0 if there is none. @workload, which may be NULL,
 * is told to end too, unless the terminal has sent the signal to both already.
 */
int stop_signals_read(int fd, struct workload *workload);

/** Waits until @workload has exited, and returns 0; or until a signal, which it takes. */
int stop_signals_wait(int fd, struct workload *workload);

/** Whether one has come that stop_signals_read() has yet to take. Any thread may ask. */
bool stop_signal_is_pending(void);
