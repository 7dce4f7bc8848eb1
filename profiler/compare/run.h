/* One recording, reduced to what a comparison needs. It comes from a file or from a run table. */
#pragma once

#include "profiler/compare/keys.h"
#include "profiler/compare/options.h"
#include "profiler/compare/statistics.h"

/* The event name under which lock waits are compared. */
#define LOCK_WAITS_NAME "lock-waits"

/* What the header of a comparison sets side by side. */
enum fact {
	FACT_RELEASE,
	FACT_BUILD,
	FACT_COMPILER,
	FACT_PREEMPTION,
	FACT_MACHINE,
	FACT_CPUS,
	FACT_EVENT,
	FACT_RATE,
	FACT_DEPTH,
	FACT_PRECISION,
	FACT_COMMAND,
	FACTS,
};

/* "kernel", "build", "compiler", ...: each is a title, a JSON field and a run table's column. */
extern const char *const fact_names[FACTS];

#define VIEWS_MAX 8

/*
 * A view is a choice of lock classes, under which each sample has its lock parent. A run is read
 * under several at once. The first makes the rows.
 */
struct views {
	unsigned int count;
	unsigned int classes[VIEWS_MAX]; /* enum lock_class */
};

/* In entry.views: the time in which name.symbol held name.lockname. */
#define VIEW_HELD VIEWS_MAX

/* The samples or waits of a run that have one name. */
struct entry {
	const struct row_name *name; /* interned */
	const char *caller;	     /* the next frame out, or NULL */
	uint16_t views;		     /* a bit for each view in which they have this name */
	uint16_t lock_class;	     /* of the outermost lock function; 0 unless it is lock time */
	bool cut_off;
	struct observation seen, spinning;
};

/* What a run holds of one event, or of lock waits. */
struct series {
	const char *event, *rate, *precision; /* for people; the last two may be NULL */
	const char *identity;		      /* equal for the same event, however it was spelled */
	bool waits, timer, user_only;
	/* What shares are of: all that is not idle, or for waits the time of all CPUs. */
	struct observation total;
	GArray *entries;    /* struct entry, in the order in which they came */
	GHashTable *stacks; /* as stacks_create(), or NULL */
};

/* Its strings are interned. */
typedef struct run {
	const char *path;
	const char *host, *boot_id;	/* NULL if unknown */
	const char *unit;		/* equal for the runs of one boot; NULL if unknown */
	const char *labels;		/* as identity.labels, or NULL */
	const char *facts[FACTS];	/* but for those that a series has */
	uint64_t first_time, last_time; /* of its records; 0 if unknown */
	int64_t start;			/* seconds since 1970, or 0 */
	double duration_ns;
	double work;	   /* 0 if unknown */
	double throughput; /* operations a second; likewise */
	double lost;	   /* share of all samples */
	double throttles;
	bool complete;
	bool kernel_unnamed; /* it has kernel samples, and no symbols for them */
	bool has_locknames, has_holders;
	GPtrArray *series; /* struct series, in the recording's order */
	GHashTable
		*late_wrappers; /* those at which an earlier release trimmed its chains, as a set */
	GPtrArray *notes;
} Run;

/** It has no series yet. */
struct run *run_create(const char *path);
void run_destroy(struct run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_destroy)

/** The series of the interned @event, or NULL. */
struct series *run_series(const struct run *run, const char *event);
struct series *run_add_series(struct run *run, const char *event);

/** The interned value of a label, or of the built-in "kernel" and "host"; or NULL. */
const char *run_label(const struct run *run, const char *key);

/** NULL if it is unknown. */
const char *run_fact(const struct run *run, const struct series *series, enum fact fact);

/** Whether --event @wanted, which may be NULL, asks for the event called @name. */
bool event_is_wanted(const char *wanted, const char *name);

/** A set of struct entry, which are equal if all but their amounts is. It owns them. */
GHashTable *entry_set_create(void);

/** Unnamed locks are described in brackets. */
static inline bool lockname_is_real(const char *name)
{
	return name && *name != '[';
}
