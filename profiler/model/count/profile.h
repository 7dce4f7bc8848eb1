/* Samples counted by distinct chain and context. Nothing is named until it is walked. */
#pragma once

#include "profiler/model/recording.h"

/* What tells samples apart besides their event and chain. Each one costs memory. */
enum profile_key {
	KEY_COMM = 1 << 0,
	KEY_PID = 1 << 1,
	KEY_TID = 1 << 2,
	KEY_CPU = 1 << 3,
	KEY_CGROUP = 1 << 4,
};

struct profile_options {
	unsigned int keys; /* enum profile_key */
	enum chain_need chains;
	uint64_t slice_ns; /* if not 0, also tell samples apart by time / slice_ns */
};

/* Fields that were not asked for are 0. The strings are interned. */
struct profile_entry {
	const struct event *event;
	const char *event_name; /* as recording_event_name() */
	const char *comm, *cgroup;
	int32_t pid, tid;
	uint32_t cpu;
	uint64_t slice;
	uint64_t samples, period;
	bool idle; /* the idle task, waiting */
	struct trace trace;
};

typedef struct profile Profile;

/** @recording must outlive the result. */
struct profile *profile_create(struct recording *recording, const struct profile_options *options);
/** Counts all of @recording and finishes it. */
struct profile *profile_read(struct recording *recording, const struct profile_options *options,
			     GError **error);
void profile_destroy(struct profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

/** Counts a sample of the recording, before its next one is read. */
void profile_add(struct profile *profile, const struct sample *sample);
/** Forgets all counts, and frees their memory. */
void profile_clear(struct profile *profile);

struct recording *profile_recording(const struct profile *profile);

/**
 * Walks the entries that pass the filters, in the order in which they first came. *@position
 * starts at 0. The entry's trace is valid until the next call.
 */
bool profile_next(const struct profile *profile, size_t *position, struct profile_entry *ret);
/** The same by other lock options than the recording's. Other classes need CHAIN_FULL. */
bool profile_next_as(const struct profile *profile, const struct lock_options *locks,
		     size_t *position, struct profile_entry *ret);
