/* What to sample, and how much of each sample to keep. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

#define DEFAULT_FREQUENCY 4000
#define FREQUENCY_MAX UINT64_MAX /* as much as the kernel allows */
#define DEFAULT_AGGREGATE_NS 1000000000
#define DEFAULT_LOCK_RESERVE 5

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,	  /* the kernel walks both stacks */
	CALL_GRAPH_DWARF, /* it walks its own, and copies the top of the user's */
};

enum levels {
	LEVELS_ALL,
	LEVELS_USER,
	LEVELS_KERNEL,
};

struct event_request {
	char *name;   /* "cycles:u", "lock:contention_*" */
	char *filter; /* for tracepoints, or NULL */
};

/* When to go on in a new file. SIGUSR2 always does it. */
struct switch_options {
	bool enabled;
	uint64_t time_ns, bytes; /* 0 for never */
	unsigned int max_files;	 /* 0 keeps all */
};

/* Owns all it points to. */
typedef struct record_options {
	GArray *events;	    /* struct event_request; empty for cycles, or else cpu-clock */
	uint64_t frequency; /* with neither: DEFAULT_FREQUENCY, and every hit of a tracepoint */
	uint64_t period;
	enum levels levels; /* for the events that name none */

	enum call_graph call_graph;
	unsigned int depth; /* 0 leaves chains untrimmed */
	unsigned int lock_reserve;
	bool chose_reserve; /* else it grows where the kernel has longer lock parts */
	GRegex *lock_func;
	bool holders;		  /* whole kernel chains, and the address of each lock */
	unsigned int max_stack;	  /* the literal limit of --call-graph fp,N, or 0 */
	unsigned int stack_bytes; /* to copy for DWARF; 0 chooses by @depth */

	unsigned int ring_pages; /* a power of two; 0 chooses by the rate */
	uint64_t delay_ns;
	uint64_t duration_ns; /* from the end of the delay; 0 for no limit */
	bool include_self;
	bool all_cgroups;
	char *labels; /* as identity.labels */

	uint64_t aggregate_ns;	  /* count in the kernel, and write the counts this often; or 0 */
	unsigned int map_entries; /* the room for them; 0 chooses by the machine */
	bool overwrite;		  /* write only the newest samples, at SIGUSR2 and at the end */
	struct switch_options switching;

	/* Where large machines are handled differently; 0 for the defaults. Tests lower them. */
	unsigned int cpus_per_thread;
	unsigned int max_task_events;
} RecordOptions;

void record_options_init(struct record_options *options);
void record_options_clear(struct record_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordOptions, record_options_clear)

/** Copies both strings. @filter may be NULL. */
void record_options_add_event(struct record_options *options, const char *name, const char *filter);
