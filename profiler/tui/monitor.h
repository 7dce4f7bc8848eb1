/* A live recording, counted an interval at a time. Two intervals are all that it keeps. */
#pragma once

#include "profiler/report/report.h"

struct interval {
	struct profile *profile;
	int64_t start_us, end_us;	   /* by the monotonic clock */
	struct recording_stats start, end; /* the recording's totals at those times */
};

typedef struct monitor {
	struct recording *recording;
	struct interval shown, open;
} Monitor;

/** @recording was opened with .live, and outlives the result. */
struct monitor *monitor_create(struct recording *recording, const struct profile_options *needs);
void monitor_destroy(struct monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_destroy)

/** Counts one round, for which it waits a tenth of a second at most. False at the end. */
bool monitor_read(struct monitor *monitor);

/** The age of the open interval. */
uint64_t monitor_elapsed_ns(const struct monitor *monitor);

/** Starts a new interval. The one that ends is shown from now on if @show, and else dropped. */
void monitor_turn(struct monitor *monitor, bool show);

/** Gives a report of the shown interval that interval's totals, in place of the recording's. */
void monitor_adjust(const struct monitor *monitor, struct report *report);
