/*
 * While it records, lprof takes its signals from a descriptor, so a thread that is stuck, as on a
 * pipe that nobody reads, would make it deaf. This ends the process if a signal goes unanswered.
 */
#pragma once

struct watchdog;

/** @signal_fd, from stop_signals_open(), must outlive the result. */
struct watchdog *watchdog_create(int signal_fd);
void watchdog_destroy(struct watchdog *watchdog);
