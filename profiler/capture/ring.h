/* One CPU's buffer of records, which the kernel fills and one thread at a time drains. */
#pragma once

#include "profiler/capture/perf_event.h"

struct ring {
	int fd; /* polls readable when a quarter of the ring is full */
	int cpu;
	bool was_full; /* at some time, or so nearly that a record may not have fitted */

	/* Private. */
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t head, tail;
};

/**
 * Opens @attr for @pid on @cpu, and maps @pages, a power of two. If that is more locked memory than
 * this user may have, errno is ENOMEM.
 */
struct ring *ring_open(struct perf_event_attr attr, pid_t pid, int cpu, unsigned int pages,
		       GError **error);
void ring_close(struct ring *ring);

/**
 * For a ring opened with attr.write_backward, in which the kernel overwrites the oldest records:
 * appends those that are new since the last call and still there, oldest first. The kernel need not
 * stop for it. False if some had been overwritten.
 */
bool ring_take_newest(struct ring *ring, GByteArray *records);

/** Makes the records that the kernel has written so far readable. */
static inline void ring_snapshot(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/** The size of the snapshot's next record, or 0 at its end. */
static inline size_t ring_peek(const struct ring *ring)
{
	/* Records are 8-aligned, so a header never wraps. */
	const struct perf_event_header *header =
		(const void *)(ring->data + (ring->tail & (ring->size - 1)));

	return ring->tail == ring->head ? 0 : header->size;
}

/** Moves the next record, of which ring_peek() gave the @size, to @buffer. */
void ring_take(struct ring *ring, void *buffer, size_t size);

/** Gives the kernel back the room of all that was taken. */
void ring_release(struct ring *ring);
