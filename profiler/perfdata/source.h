/* The records of a perf.data file, pipe or directory, decompressed and put in order. */
#pragma once

#include "profiler/perfdata/records.h"

struct source_options {
	/*
	 * Every record is in time order with respect to every record that is not a sample. Samples
	 * are in order among themselves only with @ordered, which costs a merge.
	 */
	bool ordered;
	/* Read, decompress and index on a thread of its own. The records are the same. */
	bool read_ahead;
	/* Deliver each FINISHED_ROUND too, after what it released, so a caller regains control. */
	bool live;
};

struct source_stats {
	uint64_t bytes_read;
	uint64_t bytes_total; /* 0 for a pipe */
	uint64_t rounds;      /* FINISHED_ROUND records passed */
	uint64_t unknown_records;
	uint64_t unknown_features;
	uint64_t stray_samples; /* SAMPLE records of no known event, which are not delivered */
	uint64_t late_records;	/* delivered after a later one */
	/* At the end of the input: NULL if it was whole, else why not: "it is cut short". */
	const char *incomplete;
};

typedef struct source Source;

/** @path may be a file, a FIFO, a directory with a "data" file, or "-". Errors name it. */
struct source *source_open(const char *path, const struct source_options *options, GError **error);
/** Takes over @fd. @name is for messages. */
struct source *source_open_fd(int fd, const char *name, const struct source_options *options,
			      GError **error);
void source_destroy(struct source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_destroy)

/**
 * Lives as long as @source, and changes only inside source_read(), on the caller's thread. When
 * the first record is delivered it has the events, and lprof's identity, kernel symbols and
 * tracepoint formats if the file does; a seekable file has them once it is open. What stands at the
 * end of a seekable file (features, user symbols, the closing record) is there from the start, and
 * that of a pipe at its end.
 */
const struct header *source_header(const struct source *source);
const struct source_stats *source_stats(const struct source *source);

/** Whether source_open() on the same path would give the records again: not so for a pipe. */
bool source_can_reopen(const struct source *source);

/** The event that has this id, or NULL. */
const struct event *source_event(const struct source *source, uint64_t id);

/**
 * The next records: either samples alone or one other record. They stay valid until the next
 * call. Returns how many, which is 0 at the end, and -1 on an error. Damage after the header is
 * not an error: the input ends there, and source_stats.incomplete says so. It blocks on a pipe
 * only when no record is ready.
 */
ssize_t source_read(struct source *source, const struct record **ret, GError **error);
