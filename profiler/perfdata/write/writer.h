/*
 * Writes perf.data, as a file or as a pipe. The calls go in the order of this header. Between
 * writer_start() and writer_finish(), any thread may call any of them.
 *
 * The first failure, such as a full disk, cuts a file back to whole records and is final: each
 * later call fails with the same error. The caller ignores SIGPIPE and SIGXFSZ.
 */
#pragma once

#include "profiler/output/destination.h"
#include "profiler/perfdata/records.h"

typedef struct writer Writer;

/**
 * "-", a FIFO or a device gets the pipe form. A file has mode 0600, and no name
 * until writer_publish(). @zstd_level 0 does not compress.
 */
struct writer *writer_open(const char *path, int zstd_level, GError **error);
/** The same, but refuses anything other than a regular file. */
struct writer *writer_open_file(const char *path, int zstd_level, GError **error);
/** Takes over @fd, and writes the pipe form. @name is for messages. */
struct writer *writer_open_fd(int fd, const char *name, int zstd_level);
/** Removes a file that was never published. One that was not finished stays, as incomplete. */
void writer_destroy(struct writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_destroy)

/**
 * Writes what is known at the start: the events with all their ids, the machine, and those of
 * identity, tracing_data and own[PRIVATE_KERNEL_SYMBOLS] that @header has. @header must outlive
 * @writer, which reads it only here and in writer_finish().
 */
bool writer_start(struct writer *writer, const struct header *header, GError **error);

/**
 * Gives the file its name, and an existing one the suffix ".old". Call it once the recording is
 * sure to happen, before or after writer_start(). writer_finish() does it otherwise.
 */
bool writer_publish(struct writer *writer, GError **error);

/**
 * Appends whole records, in one write. Threads compress side by side, and each call on its own:
 * batches of 32 KiB or more compress best.
 */
bool writer_append(struct writer *writer, const void *records, size_t size, GError **error);

/** Appends one of lprof's own payloads, of a kind that may come any number of times. */
bool writer_append_private(struct writer *writer, enum private_kind kind, GBytes *payload,
			   GError **error);

/** Whether it writes the pipe form, whose reader cannot look at the end first. */
bool writer_is_pipe(const struct writer *writer);

/**
 * Says that every ring has been drained once since the last call, and makes all that was written
 * visible to perf should the recorder die. Call it at least once a second, and even if nothing was
 * appended: a live reader gets a round's records when the next round ends.
 */
bool writer_end_round(struct writer *writer, GError **error);

/**
 * Writes what the header has gained (build_ids, own[PRIVATE_USER_SYMBOLS], own[PRIVATE_LOCK_WAITS]
 * and closing), then perf's features, and closes the output.
 */
bool writer_finish(struct writer *writer, GError **error);

/** Borrowed, to publish it some other way. Only the thread that finishes @writer may. */
struct destination *writer_output(struct writer *writer);

/** Bytes written so far. */
uint64_t writer_size(struct writer *writer);
