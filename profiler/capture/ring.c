#include "profiler/capture/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct ring *ring_open(struct perf_event_attr attr, pid_t pid, int cpu, unsigned int pages,
		       GError **error)
{
	size_t page = sysconf(_SC_PAGESIZE), size = pages * page;

	attr.watermark = 1;
	attr.wakeup_watermark = size / 4;

	int fd = perf_event_open(&attr, pid, cpu, 0);

	if (fd < 0) {
		perf_event_fail(error, "anything", &attr, pid, cpu, 0);
		return NULL;
	}

	/* The kernel overwrites a ring whose reader cannot say how far it has come. */
	int access = attr.write_backward ? PROT_READ : PROT_READ | PROT_WRITE;
	uint8_t *map = mmap(NULL, page + size, access, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED) {
		if (errno == EPERM)
			fail(error,
			     "%zu KiB for each CPU is more locked memory than allowed; lower -m, "
			     "raise kernel.perf_event_mlock_kb or 'ulimit -l', or run with "
			     "CAP_IPC_LOCK",
			     size >> 10);
		else
			fail(error, "cannot map %zu KiB for each CPU (%s); lower -m", size >> 10,
			     g_strerror(errno));
		close(fd);
		errno = ENOMEM;
		return NULL;
	}

	struct ring ring = { fd, cpu, false, (void *)map, map + page, size };

	return g_memdup2(&ring, sizeof(ring));
}

void ring_close(struct ring *ring)
{
	munmap(ring->control, sysconf(_SC_PAGESIZE) + ring->size);
	close(ring->fd);
	g_free(ring);
}

void ring_take(struct ring *ring, void *buffer, size_t size)
{
	size_t start = ring->tail & (ring->size - 1);
	size_t first = MIN(size, ring->size - start);

	memcpy(buffer, ring->data + start, first);
	if (first < size)
		memcpy((uint8_t *)buffer + first, ring->data, size - first);
	ring->tail += size;
}

void ring_release(struct ring *ring)
{
	uint64_t used = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) -
			ring->control->data_tail;

	ring->was_full |= used + UINT16_MAX >= ring->size;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

/* The head of such a ring counts down from 0, and the newest record lies at the head. */
bool ring_take_newest(struct ring *ring, GByteArray *records)
{
	uint64_t last_head = ring->head;

	ring_snapshot(ring);

	uint64_t head = ring->head, new = last_head - head;
	size_t size = MIN(new, ring->size), used = 0;
	g_autofree uint8_t *copy = g_malloc(size + 1);

	ring->tail = head;
	ring_take(ring, copy, size);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);

	/* What came meanwhile took the place of the oldest, and so may a record not yet announced.
	 */
	uint64_t spoilt = head - __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) +
			  MIN(ring->size / 4, UINT16_MAX);

	size = MIN(size, ring->size - MIN(spoilt, ring->size));
	for (const struct perf_event_header *record; used + sizeof(*record) <= size;
	     used += record->size) {
		record = (void *)(copy + used);
		if (record->size < sizeof(*record) || used + record->size > size)
			break;
	}

	g_byte_array_set_size(records, records->len + used);
	for (size_t at = 0; at < used;) {
		const struct perf_event_header *record = (void *)(copy + at);

		at += record->size;
		memcpy(records->data + records->len - at, record, record->size);
	}
	return used == new;
}
