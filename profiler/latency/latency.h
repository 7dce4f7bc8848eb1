/* How long things waited: the result of matching a rule's start and end events. */
#pragma once

#include "profiler/model/count/flame.h"
#include "profiler/model/recording.h"
#include "profiler/perfdata/lock_owners.h"

/* All but the percentiles are exact. All are 0 if @count is. */
struct latency_stats {
	uint64_t count;
	uint64_t total_ns, min_ns, p50_ns, p99_ns, max_ns;
};

struct latency_row {
	char *key;
	const char *dso;      /* of the caller, interned; NULL unless rows are by caller */
	const char *lockname; /* interned; NULL unless rows are by address, and locks have names */
	struct latency_stats stats;
	struct latency_stats *stages; /* one for each of latency.stages; NULL if there are none */
};

/* One step of a chain of more than two events. */
struct latency_stage {
	char *name; /* "block_rq_insert -> block_rq_issue" */
	struct latency_stats stats;
};

struct latency_bin {
	uint64_t from_ns, to_ns; /* @to_ns is not included */
	uint64_t count;
};

/* One of the longest waits. The task, the CPU and the stack are those of its start. */
struct latency_instance {
	char *key;
	uint64_t time_ns; /* with the input's offset added */
	uint64_t duration_ns;
	unsigned int input, end_input; /* the recordings that hold its start and its end */
	int32_t pid, tid;	       /* or NO_TASK */
	uint32_t cpu;		       /* or NO_CPU */
	const char *comm;	       /* interned */
	const char *lockname; /* interned; NULL unless it is for a lock, and locks have names */
	GPtrArray *stack;     /* interned function names, leaf first; may be empty */
};

/* The waits for one sleeping lock that began while one task had it, and was in one place. */
struct latency_owner {
	const char *lockname; /* interned, as are the other names */
	enum owner_state state;
	const char *comm; /* NULL unless the owner is a known task */
	int32_t pid, tid; /* likewise NO_TASK */
	uint64_t count, total_ns, max_ns;
	GPtrArray *stack; /* function names, leaf first; empty while it runs */
};

/** "asleep", "running" and so on. */
const char *owner_state_name(enum owner_state state);

/* What a plot needs of a struct latency_instance. */
struct latency_point {
	uint64_t time_ns, duration_ns;
	const char *comm;
	int32_t tid;
	uint32_t cpu;
};

#define LATENCY_WORST_MAX 1000
#define LATENCY_POINTS_MAX 4096

/* Owns all it points to, and outlives its recordings. Keys and names are untrusted text. */
typedef struct latency {
	char *rule;
	char *about; /* what the rule measures; may be NULL */
	char *by; /* what the rows' keys are: "caller", "syscall,ret", or "" for the one row "all"
		   */

	struct latency_stats all; /* its count is the number of pairs */
	uint64_t unmatched_starts, unmatched_ends;
	uint64_t spanned_loss; /* of the unmatched starts, those given up because of lost events */
	uint64_t lost;	       /* records */
	uint64_t dropped;      /* waits that the kernel could not sum */
	bool complete;
	bool aggregated;	 /* summed in the kernel, so there are no instances or points */
	double percentile_error; /* the most that one is off by, as a share of it; 0 if exact */

	GArray *rows;	   /* struct latency_row, the largest total first */
	GArray *stages;	   /* struct latency_stage; empty for a plain pair */
	GArray *histogram; /* struct latency_bin: powers of two, from the first used to the last */
	GArray *worst;	   /* struct latency_instance, the longest first */
	GArray *owners;	   /* struct latency_owner, the largest total first */
	/* struct latency_point, by time: an even sample of the pairs, and all of @worst. */
	GArray *points;
	/* The starts' stacks, weighed by the time waited. NULL if not asked for, or there are none.
	 */
	struct flame *flame;
	GPtrArray *remarks; /* sentences to show with the figures: what they leave out */
} Latency;

/** Without rows or instances. Takes over @histogram. */
struct latency *latency_create(GArray *histogram);
void latency_destroy(struct latency *latency);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Latency, latency_destroy)

enum latency_order {
	LATENCY_TOTAL,
	LATENCY_COUNT,
	LATENCY_P50,
	LATENCY_P99,
	LATENCY_MAX,
	LATENCY_KEY
};

/** Puts the rows in order: keys rising, and figures falling. */
void latency_sort(struct latency *latency, enum latency_order order);

/** Whether there are both contention tracepoints, or waits that were summed in the kernel. */
bool latency_has_lock_waits(const struct header *header);

/**
 * Reads all of @recording, which must be opened with .ordered, and finishes it. The rows are lock
 * waits by caller, from tracepoints or from a saved aggregate; it is an error to have neither.
 * Lock code is what the recording's options say, and by default all kernel classes but wrapper.
 */
struct latency *latency_read_locks(struct recording *recording, GError **error);

/* Runs every built-in rule that a recording has the events for, in the caller's pass over it. */
typedef struct latency_survey LatencySurvey;

/** @recording must be opened with .ordered, and outlive the result. */
struct latency_survey *latency_survey_create(struct recording *recording);
void latency_survey_destroy(struct latency_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LatencySurvey, latency_survey_destroy)

/** Takes the sample that recording_next() gave last. */
void latency_survey_add(struct latency_survey *survey, const struct sample *sample);
/** Call once, after recording_finish(). The array owns its struct latency, and may be empty. */
GPtrArray *latency_survey_finish(struct latency_survey *survey);
