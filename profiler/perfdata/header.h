/* All that a recording says about itself, apart from its timed records. */
#pragma once

#include <linux/perf_event.h>

#include "symbols/error.h"
#include "symbols/symbol.h"

struct event {
	struct perf_event_attr attr; /* zero-extended, or cut, to this build's size */
	char *name;		     /* never NULL: made from @attr if the file has none */
	unsigned int index;	     /* in header.events */
	GArray *ids;		     /* uint64_t */
};

/* What lprof adds to the format. The numbers are part of it. */
enum own_kind {
	OWN_IDENTITY = 1,	/* decoded into struct identity */
	OWN_KERNEL_SYMBOLS = 2, /* symbols/ encodes it */
	OWN_TRACING_DATA = 3,	/* ends up in header.tracing_data */
	OWN_USER_SYMBOLS = 4,	/* symbols/ encodes it */
	OWN_LOCK_WAITS = 5,	/* waits that were summed in the kernel */
	OWN_CLOSING = 6,	/* decoded into struct closing */
	OWN_KINDS,
};

/* Known when recording starts. */
struct identity {
	char *kernel_version; /* /proc/version: release, compiler and preemption model */
	char *boot_id;
	struct build_id kernel_build_id;
	unsigned int depth; /* 0: chains were not trimmed */
	unsigned int lock_reserve;
	unsigned int ring_pages;
};

/* Known when recording ends. */
struct closing {
	uint64_t lost; /* records lost in all, those after the last LOST record too */
	uint64_t duration_ns;
	uint64_t files_gone; /* mapped files that were gone before they could be opened */
	double work;	     /* the operation count that --work found, or 0 */
};

/* Owns all it points to. A string that the file does not have is NULL. */
struct header {
	GPtrArray *events; /* struct event; they never move, and a pipe may add more */
	char *hostname;
	char *os_release;
	char *arch; /* as uname -m */
	char *cpu_description;
	char *perf_version;
	char *command_line;
	unsigned int cpus_online;
	GArray *cpu_nodes;	/* int, by CPU; -1 or past the end if unknown */
	GHashTable *build_ids;	/* path -> struct build_id; "[kernel.kallsyms]" is the kernel's */
	GBytes *tracing_data;	/* tracepoint formats, or NULL */
	char *kallsyms_path;	/* the directory form's own copy, or NULL */
	GBytes *own[OWN_KINDS]; /* each reassembled, or NULL */
	struct identity *identity; /* NULL unless lprof made the file */
	struct closing *closing;   /* NULL unless lprof finished it */
};
