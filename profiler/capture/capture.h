/* Events opened on a target, with one ring for each CPU, those that are online first. */
#pragma once

#include "profiler/capture/event_spec.h"
#include "profiler/capture/hotplug.h"
#include "profiler/capture/ring.h"
#include "profiler/capture/task_tree.h"

/* Where the samples go. Mappings, names, forks and exits always go to @rings. */
enum capture_mode {
	CAPTURE_STREAM,	   /* to the same rings */
	CAPTURE_OVERWRITE, /* to @histories */
	CAPTURE_TRACKING,  /* nowhere: the events are not opened, for another counts them */
};

struct capture_options {
	enum capture_mode mode;
	unsigned int ring_pages;
	bool shrink_rings; /* until they fit the limit on locked memory */
	/* Past this many descriptors, whole CPUs are sampled and @tree picks the tasks. */
	unsigned int max_task_events;
	pid_t command; /* held before its exec, if it is the target */
	bool delayed;  /* capture_enable() will come long after capture_track() */
	bool cgroups;  /* report new cgroups */
};

typedef struct capture {
	GPtrArray *rings;
	GPtrArray *histories; /* for ring_take_newest(): one for each of @rings, or none */
	unsigned int ring_pages;

	/* Records carry PERF_SAMPLE_IDENTIFIER, on top of their event's sample_type. */
	bool identified;
	/* Some tasks may have an event twice: see duplicate_events.h. */
	bool has_duplicates;
	/* Tasks kept starting during the attach, so a line of descendants may have got away. */
	bool unsettled;
	/* If not 0, one of the target's descendants that this user may not sample. */
	pid_t forbidden;
	/* If not NULL, the records of tasks outside it are to be dropped. */
	struct task_tree *tree;
	/* The tasks that it may sample need not be the target's from the start. */
	bool tracks_all_tasks;
	struct hotplug *hotplug;

	struct capture_state *state; /* private */
} Capture;

/** @specs (struct event_spec) and @target must outlive the result. The rings stay empty so far. */
struct capture *capture_create(const GPtrArray *specs, struct target *target,
			       const struct capture_options *options, GError **error);
void capture_destroy(struct capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_destroy)

/** Sets the attr bits that ask for mappings, names, forks and exits, as the capture does. */
void capture_describe_tracking(const struct capture *capture, struct perf_event_attr *attr);

/**
 * Gives tracepoints their filters. With @tracefs, they also leave out all threads that lprof has
 * now. Call it once, before capture_enable().
 */
bool capture_filter(struct capture *capture, const struct tracefs *tracefs, GError **error);

/** Mappings, names, forks and exits flow from now on. */
bool capture_track(struct capture *capture, GError **error);
/** Samples flow from now on, or from the command's exec. */
bool capture_enable(struct capture *capture, GError **error);
void capture_disable(struct capture *capture);

/** The ring of @cpu, or NULL if the machine had no such CPU at the start. */
const struct ring *capture_ring(const struct capture *capture, int cpu);

/**
 * Opens the events of a CPU that has come online, or come back: those on a whole CPU end when it
 * goes. Call it after capture_track(). With errno ENODEV, the CPU is not ready yet.
 */
bool capture_add_cpu(struct capture *capture, int cpu, GError **error);

/** Whether a task that the tasks of a TARGET_TASKS have started since still lives. */
bool capture_follows_tasks(struct capture *capture);

/** The index in @specs of an identified record's event; 0 for tracking. Any thread may ask. */
unsigned int capture_event_index(const struct capture *capture, uint64_t id);

/** The kernel's count of dropped records, if it keeps one and a ring has been full; else 0. */
uint64_t capture_lost(const struct capture *capture);
