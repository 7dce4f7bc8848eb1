#include "profiler/capture/bpf/lock_sightings.h"

#include "profiler/capture/bpf/lock_sightings_maps.h"

G_STATIC_ASSERT(WAITER_FRAMES <= LOCK_WAIT_FRAMES_MAX);

struct lock_sightings {
	struct ring_buffer *ring;
	lock_sighted_fn *sighted;
	void *context;
};

struct lock_wait_sum lock_wait_of(const struct waiter *waiter)
{
	struct lock_wait_sum wait = { .address = waiter->address, .flags = waiter->flags };

	for (; wait.depth < WAITER_FRAMES && waiter->stack[wait.depth]; wait.depth++)
		wait.stack[wait.depth] = waiter->stack[wait.depth];
	return wait;
}

static int take(void *context, void *data, G_GNUC_UNUSED size_t size)
{
	struct lock_sightings *sightings = context;
	struct lock_wait_sum wait = lock_wait_of(data);

	sightings->sighted(sightings->context, &wait);
	return 0;
}

struct lock_sightings *lock_sightings_create(const struct loader *loader, GError **error)
{
	g_autofree struct lock_sightings *sightings = g_new0(struct lock_sightings, 1);

	sightings->ring =
		ring_buffer__new(loader_map_fd(loader, "sightings"), take, sightings, NULL);
	if (sightings->ring)
		return g_steal_pointer(&sightings);
	fail_errno(error, "cannot map the BPF program's ring");
	return NULL;
}

void lock_sightings_destroy(struct lock_sightings *sightings)
{
	ring_buffer__free(sightings->ring);
	g_free(sightings);
}

void lock_sightings_read(struct lock_sightings *sightings, lock_sighted_fn *sighted, void *context)
{
	sightings->sighted = sighted;
	sightings->context = context;
	ring_buffer__consume(sightings->ring);
}
