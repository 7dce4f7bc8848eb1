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

	uint8_t *map = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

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
