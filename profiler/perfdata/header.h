/* All that a recording says about itself, apart from its timed records. */
#pragma once

#include <time.h>

#include "profiler/perfdata/perf_abi.h"
#include "symbols/error.h"
#include "symbols/symbol.h"

#define KERNEL_DSO "[kernel.kallsyms]"

struct event_format;

/* Where an event's fixed fields are, in bytes. 0 stands for a field that it does not record. */
struct layout {
	/* From the start of a sample. */
	uint8_t id, ip, tid, time, addr, cpu, period;
	uint8_t fixed_size;
	bool has_chain;
	bool has_more; /* than the fixed fields and the chain */
	/* Back from the end of any other record. */
	uint8_t trailer_size, trailer_id, trailer_time, trailer_cpu;
};

/* Made by header_add_event(). Only @ids and @name may change afterwards. */
struct event {
	struct perf_event_attr attr;	   /* zero-extended, or cut, to this build's size */
	char *name;			   /* never NULL: made from @attr if the file has none */
	bool named;			   /* false if it was */
	unsigned int index;		   /* in header.events */
	GArray *ids;			   /* uint64_t */
	const struct event_format *format; /* a tracepoint's, or NULL */
	struct layout layout;
};

/* What lprof adds to the format. The numbers are part of it. */
enum private_kind {
	PRIVATE_IDENTITY = 1,	    /* decoded into struct identity */
	PRIVATE_KERNEL_SYMBOLS = 2, /* symbols/ encodes it */
	PRIVATE_TRACING_DATA = 3,   /* ends up in header.tracing_data */
	PRIVATE_USER_SYMBOLS = 4,   /* symbols/ encodes it */
	PRIVATE_LOCK_WAITS = 5,	    /* waits that were summed in the kernel */
	PRIVATE_CLOSING = 6,	    /* decoded into struct closing */
	PRIVATE_FEATURES = 7, /* an early copy of the features, for a file that is never finished */
	PRIVATE_TAIL = 8,     /* where the records that end a file begin */
	PRIVATE_LOCK_FACTS = 9,	  /* unwind/facts/ encodes it */
	PRIVATE_LOCK_NEWS = 10,	  /* more of the same, any number of times: see header.lock_news */
	PRIVATE_KERNEL_CODE = 11, /* symbols/ encodes it */
	PRIVATE_LOCK_OWNERS = 12, /* waits that were summed by the lock's owner */
	PRIVATE_KINDS,
};

/* Known when recording starts. */
struct identity {
	char *kernel_version; /* /proc/version: release, compiler and preemption model */
	char *boot_id;
	struct build_id kernel_build_id;
	unsigned int depth; /* 0: chains were not trimmed */
	unsigned int lock_reserve;
	unsigned int ring_pages;
	char *wrappers;		  /* lock_wrappers_now() of the recorder, if it trimmed and says */
	unsigned int pmu_has_nmi; /* not 0 if hardware events see code with interrupts off */
	unsigned int holders;	  /* not 0 if chains are whole, and .addr is the lock's */
	/* If not 0, a sample stands for as many hits as its weight says, of up to this long. */
	uint64_t aggregate_ns;
	char *labels;  /* "KEY=VALUE;KEY=VALUE", or NULL */
	char *command; /* that the recorder started, or NULL */
};

/* Known when recording ends. */
struct closing {
	uint64_t lost; /* records lost in all, those after the last LOST record too */
	uint64_t duration_ns;
	uint64_t files_gone; /* mapped files that were gone before they could be opened */
	double work;	     /* the operation count that --work found, or 0 */
	char *symbol_notes; /* what was wrong with the stored symbols, a sentence a line; or NULL */
	uint8_t overwritten; /* --overwrite let older samples go */
	double rate;	     /* the operations a second that --rate found, or 0 */
	uint64_t command_ns; /* how long the command ran, with --work or --rate; or 0 */
	uint64_t end_time;   /* seconds since 1970, or 0 */
};

#define SYMBOL_NOTES_MAX 16

/** Adds those sentences to @notes. @closing may be NULL. */
void closing_note_symbols(const struct closing *closing, GPtrArray *notes);

/* Owns all it points to. A string that the file does not have is NULL. */
typedef struct header {
	GPtrArray *events; /* struct event; they never move, and a pipe may add more */
	char *hostname;
	char *os_release;
	char *arch; /* as uname -m */
	char *cpu_description;
	char *perf_version;
	char *command_line;
	unsigned int cpus_online, cpus_available;
	GArray *cpu_nodes;		 /* int, by CPU; -1 or past the end if unknown */
	GHashTable *build_ids;		 /* path -> struct build_id; KERNEL_DSO is the kernel's */
	GBytes *tracing_data;		 /* tracepoint formats, or NULL */
	GPtrArray *formats;		 /* holds each event.format */
	char *kallsyms_path;		 /* the directory form's own copy, or NULL */
	struct timespec modified;	 /* when the file was last written; zero for a pipe */
	GBytes *payloads[PRIVATE_KINDS]; /* each reassembled, or NULL */
	GPtrArray *lock_news;		 /* GBytes: the lock facts so far, which grow on a pipe */
	struct identity *identity;	 /* NULL unless lprof made the file */
	struct closing *closing;	 /* NULL unless lprof finished it */
} Header;

/** Empty, with its containers made. Fill it with g_malloc() memory: keys and values too. */
struct header *header_create(void);
void header_destroy(struct header *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, header_destroy)

/** Copies @attr and @name, which may be NULL. Append the event's ids to the result. */
struct event *header_add_event(struct header *header, const struct perf_event_attr *attr,
			       const char *name);

/** The interval of a recording that was counted in the kernel, and 0 for any other. */
static inline uint64_t header_aggregate_ns(const struct header *header)
{
	return header->identity ? header->identity->aggregate_ns : 0;
}

static inline struct event *header_event(const struct header *header, unsigned int index)
{
	return header->events->pdata[index];
}
