/* What kind each event is, and the name under which it is reported. */
#pragma once

#include "profiler/perfdata/header.h"

/**
 * Appends to @names an interned name for each event of @header that has none yet. A hybrid CPU's
 * copies of one event share a name, and other events of one name are told apart by "#2".
 */
void event_names_extend(GPtrArray *names, const struct header *header);

/** Whether it only carries side records, and never a sample. */
bool event_is_dummy(const struct event *event);

/** cpu-clock or task-clock, whose periods are nanoseconds. */
bool event_is_timer(const struct event *event);

/** Whether a PMU's interrupt is an NMI on every machine of @arch, which may be NULL. */
bool arch_has_pmu_nmi(const char *arch);

/**
 * False if it samples the kernel through an ordinary interrupt. Time with interrupts off then goes
 * to the code that turns them back on.
 */
bool event_sees_irqs_off(const struct header *header, const struct event *event);

#define IRQS_OFF_UNSEEN "cannot see code that runs with interrupts off"

/** If it does not, and no note says so yet, adds one, with what would. @name is what to call it. */
void event_note_irqs_off(const struct header *header, const struct event *event, const char *name,
			 GPtrArray *notes);

/** Whether its samples carry what unwinding a user stack takes. */
static inline bool event_copies_stack(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
	       event->attr.sample_type & PERF_SAMPLE_REGS_USER;
}

/** Whether @test holds for some event that samples. */
bool header_any_event(const struct header *header, bool (*test)(const struct event *event));

/** Whether every event that samples also copies the user stack, as user locks need. */
bool header_has_user_stacks(const struct header *header);

static inline bool header_is_arm64(const struct header *header)
{
	return !g_strcmp0(header->arch, "aarch64") || !g_strcmp0(header->arch, "arm64");
}
