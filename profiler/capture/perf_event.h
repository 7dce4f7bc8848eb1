/* The perf_event_open system call, what this kernel and user may ask of it, and why not. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "profiler/perfdata/perf_abi.h"
#include "symbols/error.h"

/* Stands for every task, and with PERF_FLAG_PID_CGROUP gives way to a cgroup's descriptor. */
#define ANY_TASK (-1)

/** A descriptor that is closed on exec, or -1 with errno set. */
int perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);
/** The same in the group of the descriptor @leader, or of its own if that is -1. */
int perf_event_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
			     unsigned long flags);

/** An event that counts nothing, and that anyone who may use perf events may open. */
struct perf_event_attr perf_event_dummy(void);

/** Whether @attr opens; errno says why not. Distributions backport, so versions tell nothing. */
bool perf_event_accepted(struct perf_event_attr attr, pid_t pid, int cpu);

/* Where an event is opened. Some PMUs take only whole CPUs. */
struct event_place {
	pid_t pid;
	int cpu;
	unsigned long flags;
};

bool perf_event_accepted_at(struct perf_event_attr attr, struct event_place place);

/** Whether this user can count cycles. */
bool perf_event_has_pmu(void);

/** The value of /proc/sys/kernel/@name, or @fallback. */
int64_t kernel_setting(const char *name, int64_t fallback);

/**
 * Turns the errno of a failed perf_event_open() with these arguments into a cause and a remedy.
 * @name is the event's. Returns false.
 */
bool perf_event_fail(GError **error, const char *name, const struct perf_event_attr *attr,
		     pid_t pid, int cpu, unsigned long flags);

/** The error for a hardware event on a machine without a PMU. Returns false. */
bool perf_event_fail_no_pmu(GError **error, const char *name);
