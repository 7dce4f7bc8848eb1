/* Samples counted by distinct chain and context. Nothing is named until it is walked. */
#pragma once

#include "profiler/model/locks/catalog.h"
#include "profiler/model/recording.h"

/* What tells samples apart besides their event and chain. Each one costs memory. */
enum profile_key {
	KEY_COMM = 1 << 0,
	KEY_PID = 1 << 1,
	KEY_TID = 1 << 2,
	KEY_CPU = 1 << 3,
	KEY_CGROUP = 1 << 4,
	KEY_LOCKNAME = 1 << 5, /* the lock that a sample waits for, and its address */
	KEY_HOLDER = 1 << 6,   /* that, and the locks that it holds; it needs CHAIN_KERNEL */
	KEY_TIME = 1 << 7,     /* so a slice is given by its start, and has a default length */
};

#define LOCK_KEYS (KEY_LOCKNAME | KEY_HOLDER)

struct profile_options {
	unsigned int keys; /* enum profile_key */
	enum chain_need chains;
	uint64_t slice_ns; /* if not 0, also tell samples apart by time / slice_ns */
	bool by_function;  /* a leaf may be replaced by another place in its function */
};

/* A sample's values for those. */
struct sample_context {
	const char *comm, *cgroup;
	int32_t pid, tid;
	uint32_t cpu, unused;
	uint64_t slice;
};

#define DEFAULT_SLICE_NS 100000000

static inline uint64_t sample_slice(const struct sample *sample,
				    const struct profile_options *options)
{
	if (options->keys & KEY_TIME)
		return sample->time - sample->time % (options->slice_ns ?: DEFAULT_SLICE_NS);
	return options->slice_ns ? sample->time / options->slice_ns : 0;
}

/** What @options ask for of a sample of @recording, before its next one is read. */
static inline struct sample_context sample_context(struct recording *recording,
						   const struct sample *sample,
						   const struct profile_options *options)
{
	return (struct sample_context){
		.comm = options->keys & KEY_COMM ? recording_comm(recording, sample) : NULL,
		.cgroup = options->keys & KEY_CGROUP ? recording_cgroup(recording, sample) : NULL,
		.pid = options->keys & KEY_PID ? sample->pid : 0,
		.tid = options->keys & KEY_TID ? sample->tid : 0,
		.cpu = options->keys & KEY_CPU ? sample->cpu : 0,
		.slice = sample_slice(sample, options),
	};
}

/* Fields that were not asked for are 0. The strings are interned. */
struct profile_entry {
	const struct event *event;
	const char *event_name; /* as recording_event_name() */
	struct sample_context context;
	uint64_t samples, period;
	bool idle; /* the idle task, waiting */
	struct trace trace;
	struct trace_locks locks; /* valid as long as @trace */
};

/* So many samples of one chain. */
struct chain_count {
	const struct event *event;
	const location_t *locations;
	unsigned int depth;
	bool idle_task;
	struct sample_context context; /* 0 in what the profile does not keep */
	struct lock_sighting sighting; /* likewise */
	uint64_t samples, period;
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
/** What profile_add() would count. Its locations are valid until the next call of either. */
void profile_describe(struct profile *profile, const struct sample *sample,
		      struct chain_count *ret);
/** The chain is of the profile's recording, and has 1 to CHAIN_MAX locations. */
void profile_add_chain(struct profile *profile, const struct chain_count *count);
/** Makes room at once for up to so many more chains, which have @locations in all. */
void profile_reserve(struct profile *profile, size_t chains, size_t locations);
/** Adds the counts of another profile, which has the same recording and options. */
void profile_merge(struct profile *profile, const struct profile *other);
/** A new profile of the samples that have the thread or CPU of @context, as @keys choose. */
struct profile *profile_select(const struct profile *profile, unsigned int keys,
			       const struct sample_context *context);
/** Forgets all counts, and frees their memory. */
void profile_clear(struct profile *profile);

const struct profile_options *profile_options(const struct profile *profile);
struct recording *profile_recording(const struct profile *profile);
/** False if its locks can only be described, as in a recording of perf's without --vmlinux. */
bool profile_has_lock_names(const struct profile *profile);

/**
 * Walks the entries that pass the filters, in the order in which they first came. *@position
 * starts at 0. The entry's trace is valid until the next call.
 */
bool profile_next(const struct profile *profile, size_t *position, struct profile_entry *ret);
/** The same by other lock options than the recording's. Other classes need CHAIN_FULL. */
bool profile_next_as(const struct profile *profile, const struct lock_options *locks,
		     size_t *position, struct profile_entry *ret);
