#include "profiler/model/caveats.h"

#include <inttypes.h>

#include "profiler/perfdata/event_kind.h"
#include "unwind/link_register.h"

#define PERF_RING_PAGES 128
#define PAGE_KIB 4
/* Each throttling costs up to a tick of samples, so one in so many is about a percent. */
#define SAMPLES_PER_THROTTLE 1000

static bool has_chains(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

static bool has_frequency(const struct event *event)
{
	return event->attr.freq;
}

static bool lacks_cpu(const struct event *event)
{
	return !(event->attr.sample_type & PERF_SAMPLE_CPU);
}

static bool lacks_time(const struct event *event)
{
	return !(event->attr.sample_type & PERF_SAMPLE_TIME);
}

static bool lacks_link_register(const struct event *event)
{
	return has_chains(event) && event->attr.type != PERF_TYPE_TRACEPOINT &&
	       !event->attr.exclude_kernel && !(event->attr.sample_regs_intr >> ARM64_PERF_LR & 1);
}

/* 0 if the chains are as long as the kernel made them. */
static unsigned int recorded_depth(const struct header *header)
{
	if (header->identity && header->identity->depth)
		return header->identity->depth;
	if (!header_any_event(header, has_chains))
		return 1;
	return header_event(header, 0)->attr.sample_max_stack;
}

static void note_chains(struct recording *recording, GPtrArray *notes)
{
	const struct recording_options *options = recording_options(recording);
	const struct header *header = recording_header(recording);
	unsigned int depth = recorded_depth(header);

	if (depth && options->depth > depth)
		note_add(notes,
			 "%s has chains of depth %u, so --depth %u shows no more; record with "
			 "--depth %u",
			 recording_name(recording), depth, options->depth, options->depth);
	if (options->locks.classes & LOCK_USER && !options->lock_classes_all &&
	    !header_has_user_stacks(header))
		note_add(notes,
			 "user locks keep their own time: the C library has no frame pointers, so "
			 "finding their callers needs 'record --call-graph dwarf'");
	if (options->locks.parent && header_is_arm64(header) &&
	    header_any_event(header, lacks_link_register))
		note_add(notes,
			 "this arm64 recording lacks the link register, so lock parents may be "
			 "grandparents; record with lprof, or with perf's --intr-regs=lr");
}

/* perf's files have it only in the command line, as pages or as a size. */
static uint64_t ring_pages(const struct header *header)
{
	if (header->identity)
		return header->identity->ring_pages;

	g_autoptr(GRegex) option =
		g_regex_new("^(?:(?! -- ).)*? (?:-m ?|--mmap-pages[= ])(\\d{1,9})([KMG]?)[ ,]",
			    G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) parts = g_regex_split(option, header->command_line ?: "", 0);

	if (g_strv_length(parts) < 3)
		return PERF_RING_PAGES;

	uint64_t count = g_ascii_strtoull(parts[1], NULL, 10);

	return *parts[2] ? (count << 10 * strcspn("KMG", parts[2])) / PAGE_KIB : count;
}

static void note_losses(struct recording *recording, GPtrArray *notes)
{
	const struct recording_stats *stats = recording_stats(recording);
	const struct header *header = recording_header(recording);
	uint64_t pages = ring_pages(header);

	if (stats->lost && header_aggregate_ns(header))
		note_add(notes,
			 "%s lost %.2f%% of its counts; record with a larger -M or a shorter "
			 "--aggregate interval, unless the recorder said that the kernel skipped "
			 "them",
			 recording_name(recording),
			 100.0 * stats->lost / ((double)stats->lost + stats->samples));
	else if (stats->lost)
		note_add(notes, "%s lost %.2f%% of its samples; record with -m %" PRIu64 "%s",
			 recording_name(recording),
			 100.0 * stats->lost / ((double)stats->lost + stats->samples),
			 ring_pages_advised(pages),
			 header_any_event(header, has_frequency) ? " or a lower -F" : "");
	if (header->closing && header->closing->overwritten)
		note_add(notes,
			 "%s has only each CPU's newest samples (--overwrite), so a busier CPU's "
			 "reach less far back, and figures for each second are too low",
			 recording_name(recording));
	if (header->closing && header->closing->files_gone)
		note_add(notes,
			 "%" PRIu64 " mapped files were gone before their names could be stored",
			 header->closing->files_gone);
}

bool caveats_throttled(const struct recording_stats *stats)
{
	return stats->throttles && stats->throttles >= stats->samples / SAMPLES_PER_THROTTLE;
}

static void note_throttling(struct recording *recording, GPtrArray *notes)
{
	const struct recording_stats *stats = recording_stats(recording);

	if (caveats_throttled(stats))
		note_add(notes,
			 "%s was throttled %" PRIu64 " times in %" PRIu64
			 " samples, so its busiest stretches count too little; record with %s, or "
			 "raise kernel.perf_event_max_sample_rate and "
			 "kernel.perf_cpu_time_max_percent",
			 recording_name(recording), stats->throttles, stats->samples,
			 header_any_event(recording_header(recording), has_frequency)
				 ? "a lower -F"
				 : "a larger -c");
}

static void note_blind_spots(struct recording *recording, GPtrArray *notes)
{
	const struct header *header = recording_header(recording);

	/* Samples in order are named as they come, so no kernel code was shown. */
	if (!recording_stats(recording)->samples ||
	    (recording_options(recording)->ordered && !recording_tracer(recording)->kernel_loaded))
		return;
	for (unsigned int i = 0; i < header->events->len; i++)
		event_note_irqs_off(header, header_event(header, i),
				    recording_event_name(recording, header_event(header, i)),
				    notes);
}

static void note_filters(struct recording *recording, GPtrArray *notes)
{
	const struct filter *filter = &recording_options(recording)->filter;
	const struct recording_stats *stats = recording_stats(recording);
	const struct header *header = recording_header(recording);
	const char *name = recording_name(recording);

	if (filter->cpus && header_any_event(header, lacks_cpu))
		note_add(notes,
			 "samples of %s do not say their CPU, so --cpu drops them; record with "
			 "%s",
			 name, header_aggregate_ns(header) ? "-C" : "perf's --sample-cpu");
	if (!filter->by_time || !stats->samples)
		return;
	if (header_aggregate_ns(header))
		note_add(notes, "%s was recorded with --aggregate, so --time is exact only to %g s",
			 name, header_aggregate_ns(header) / 1e9);
	if (header_any_event(header, lacks_time))
		note_add(notes,
			 "samples of %s do not say their time, so --time cannot choose among them; "
			 "record with perf's --timestamp",
			 name);
	else if (filter->from_ns > stats->last_time || filter->to_ns < stats->first_time)
		note_add(notes, "--time is outside %s, which runs from %.6f to %.6f", name,
			 stats->first_time / 1e9, stats->last_time / 1e9);
}

void caveats_note(struct recording *recording, const struct source_stats *source)
{
	const struct recording_stats *stats = recording_stats(recording);
	const char *name = recording_name(recording);
	GPtrArray *notes = recording_notes(recording);

	if (!stats->complete)
		note_add(notes, "%s is incomplete, and its %" PRIu64 " whole samples are used: %s",
			 name, stats->samples,
			 source->incomplete ?: "its recorder was killed, or is still running");
	if (source->unknown_records || source->unknown_features)
		note_add(notes,
			 "%s: skipped %" PRIu64 " records and %" PRIu64
			 " features of unknown types",
			 name, source->unknown_records, source->unknown_features);
	if (stats->malformed || source->stray_samples)
		note_add(notes,
			 "%s: skipped %" PRIu64 " records that are damaged or belong to no event",
			 name, stats->malformed + source->stray_samples);
	if (source->late_records && recording_options(recording)->ordered &&
	    !recording_options(recording)->live)
		note_add(notes, "%s: %" PRIu64 " records came too late to be put in time order",
			 name, source->late_records);
	note_filters(recording, notes);
	note_losses(recording, notes);
	note_throttling(recording, notes);
	note_blind_spots(recording, notes);
	closing_note_symbols(recording_header(recording)->closing, notes);
	note_chains(recording, notes);
}
