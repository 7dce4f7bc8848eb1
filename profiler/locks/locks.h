/* Profiles summed by lock: who waits for each, who holds it, and what the holders do meanwhile. */
#pragma once

#include "profiler/report/report.h"

struct locks_options {
	unsigned int classes; /* enum lock_class; 0 for all of the kernel's */
	bool only_spinning;
	bool paths;	   /* keep the callers of each waiter and holder */
	const char *event; /* its name, or NULL for the first that has samples; borrowed */
};

/* A name with its share of something. */
struct share {
	const char *name;
	struct count count;
};

/* A function that waits for a lock, or holds it. */
struct lock_user {
	const char *symbol, *dso;
	struct count count;
	struct call_node *paths; /* from the function out to its callers; NULL unless asked for */

	/* Of a waiter. Its count is all its time in lock code. */
	uint64_t spinning_period;

	/* Of a holder. */
	bool certain;		/* else it may hold: it does so on some paths only */
	bool shared;		/* for reading */
	double blocking_period; /* the estimate of others' spinning that it caused */
	GArray *doing;		/* struct share, by leaf */
};

struct lock_instance {
	uint64_t address;
	struct count count;
};

/* All locks of one name. Every list has the largest first. */
struct lock_row {
	const char *name;
	bool named; /* else @name only describes it */
	enum lock_type type;
	struct lock_time time;
	uint64_t hidden_period; /* of its time with interrupts off, what its own unlock ended */
	struct count held, may_be_held;
	GArray *instances;  /* struct lock_instance; empty if no address is known */
	GPtrArray *waiters; /* struct lock_user */
	GPtrArray
		*holders; /* likewise: the certain ones first, by blocking and then by time held */
};

/* It owns all it points to, and its strings are interned: it outlives the recordings. */
typedef struct locks_report {
	struct locks_options options;
	/* The totals and the advice that every report has. Its lock parents are in one row. */
	struct report *summary;
	const struct report_event *event; /* of @summary; NULL if there are no samples */

	bool has_holders, has_addresses; /* whether the recordings could give them */
	uint64_t duration_ns;		 /* first sample to last, within --time, in all of them */
	struct count named, addressed;	 /* of the event's lock time */
	struct count not_followed;	 /* samples that may hold more than is known */
	GArray *unnamed;		 /* struct share, by reason */
	GPtrArray *rows;		 /* struct lock_row, most lock time first */
	struct locks_index *index;
} LocksReport;

/** What a profile must keep. */
struct profile_options locks_needs(const struct locks_options *options);

struct locks_report *locks_create(const struct locks_options *options);
void locks_destroy(struct locks_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocksReport, locks_destroy)

void locks_add(struct locks_report *report, const struct profile *profile);
/** Ranks all lists and writes the advice. Nothing may be added afterwards. */
void locks_finish(struct locks_report *report);

/**
 * How much of the run the lock was held, from 0 to 1. Negative where that means nothing: for an
 * event that is no timer, for many instances, and where several held it at once.
 */
double lock_row_occupancy(const struct locks_report *report, const struct lock_row *row);
static inline bool lock_type_sleeps(enum lock_type type)
{
	return type != LOCK_TYPE_SPINLOCK && type != LOCK_TYPE_RWLOCK;
}

/** The share, from 0 to 1, that the first instance has of the lock time whose address is known. */
double lock_row_hottest_share(const struct lock_row *row);
/** Whether a timer saw most of its time only where interrupts came back on, holding included. */
bool lock_row_hides_holders(const struct lock_row *row);
