/*
 * The one name of each lock in a set of traces. A lock is found by its type at a call, by its
 * address, or both; what one trace says also names others at the same address or call site.
 * So all traces are first shown to lock_catalog_learn(), and only then named.
 */
#pragma once

#include "profiler/model/frame.h"
#include "profiler/model/kernel/lock_source.h"

#define NO_LOCK_NAME "[no lock]"
#define NO_HOLDER_NAME "[no holder]"

/* All locks of one name. Its strings are interned. */
struct named_lock {
	const char *name;
	const char *why_unnamed; /* NULL unless @name only describes it */
	enum lock_type type;
	uint64_t period; /* of all its lock time, whatever classes are selected */
};

struct holding {
	const struct named_lock *lock;
	const struct frame *holder;
	unsigned int index; /* of @holder in trace.uncut */
	bool certain;	    /* else it may hold */
	bool shared;	    /* for reading */
};

/* What the samples of one trace say about their lock's address. All 0 if they do not. */
struct lock_sighting {
	uint64_t address;
	uint64_t first_ns, last_ns;
};

struct trace_locks {
	const struct named_lock *lock; /* NULL unless the trace is lock time */
	uint64_t instance;	       /* its address, or 0 */
	const char *why_unnamed;       /* for this trace, where @lock has no name */
	/* Those that others wait for most come first. A lock that is held twice is here once. */
	const struct holding *held;
	unsigned int held_count;
	bool may_hold_more; /* some frame's code could not be followed */
};

typedef struct lock_catalog LockCatalog;

/** @source must outlive the result. */
struct lock_catalog *lock_catalog_create(struct lock_source *source);
void lock_catalog_destroy(struct lock_catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockCatalog, lock_catalog_destroy)

void lock_catalog_learn(struct lock_catalog *catalog, const struct trace *trace,
			const struct lock_sighting *sighting, uint64_t period);
/** Call once, after the last trace was shown. */
void lock_catalog_settle(struct lock_catalog *catalog);

/**
 * Names the lock of @trace's lock part, found with @classes. The locks of *@ret live as long as
 * @catalog.
 */
void lock_catalog_find(struct lock_catalog *catalog, const struct trace *trace,
		       unsigned int classes, const struct lock_sighting *sighting,
		       struct trace_locks *ret);
/** Adds the locks that it holds. That array is valid until the next call. */
void lock_catalog_find_held(struct lock_catalog *catalog, const struct trace *trace,
			    struct trace_locks *ret);

/** What `--sort holder` shows: the first holder, "NAME (may hold)" or NO_HOLDER_NAME. Interned. */
const char *trace_locks_holder(const struct trace_locks *locks);
