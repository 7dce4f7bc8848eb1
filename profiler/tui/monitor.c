#include "profiler/tui/monitor.h"

static void interval_start(struct interval *interval, struct recording *recording)
{
	interval->start_us = interval->end_us = g_get_monotonic_time();
	interval->start = interval->end = *recording_stats(recording);
}

struct monitor *monitor_create(struct recording *recording, const struct profile_options *needs)
{
	struct monitor *monitor = g_new0(struct monitor, 1);

	monitor->recording = recording;
	monitor->shown.profile = profile_create(recording, needs);
	monitor->open.profile = profile_create(recording, needs);
	interval_start(&monitor->open, recording);
	return monitor;
}

void monitor_destroy(struct monitor *monitor)
{
	profile_destroy(monitor->shown.profile);
	profile_destroy(monitor->open.profile);
	g_free(monitor);
}

bool monitor_read(struct monitor *monitor)
{
	const struct sample *sample;

	while ((sample = recording_next(monitor->recording)))
		profile_add(monitor->open.profile, sample);
	return !recording_ended(monitor->recording);
}

uint64_t monitor_elapsed_ns(const struct monitor *monitor)
{
	return (g_get_monotonic_time() - monitor->open.start_us) * 1000;
}

void monitor_turn(struct monitor *monitor, bool show)
{
	if (show) {
		struct profile *spare = monitor->shown.profile;

		monitor->shown = monitor->open;
		monitor->shown.end_us = g_get_monotonic_time();
		monitor->shown.end = *recording_stats(monitor->recording);
		monitor->open.profile = spare;
	}
	profile_clear(monitor->open.profile);
	interval_start(&monitor->open, monitor->recording);
}

void monitor_adjust(const struct monitor *monitor, struct report *report)
{
	const struct recording_stats *start = &monitor->shown.start, *end = &monitor->shown.end;

	report->complete = true;
	report->samples = end->samples - start->samples;
	report->lost = end->lost - start->lost;
	report->throttles = end->throttles - start->throttles;
	for (int i = 0; i < UNWIND_ENDS; i++)
		report->unwind_ends[i] = end->unwind_ends[i] - start->unwind_ends[i];
}
