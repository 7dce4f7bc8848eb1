#include "profiler/latency/callers.h"

#include "symbols/hash.h"

#define CACHE_BITS 14

/* A chain is known by its hash alone, and a newer one takes its place. */
struct callers {
	struct recording *recording;
	struct cached_caller {
		uint64_t hash;
		const struct frame *frame;
	} cache[1 << CACHE_BITS];
};

struct callers *callers_create(struct recording *recording)
{
	struct callers *callers = g_new0(struct callers, 1);

	callers->recording = recording;
	return callers;
}

void callers_destroy(struct callers *callers)
{
	g_free(callers);
}

struct lock_options callers_lock_options(const struct recording *recording)
{
	unsigned int classes = recording_options(recording)->locks.classes;

	return (struct lock_options){ true, classes ?: LOCK_KERNEL_CLASSES & ~LOCK_WRAPPER };
}

bool callers_trace(struct recording *recording, const location_t *locations, unsigned int depth,
		   struct trace *ret)
{
	struct lock_options locks = callers_lock_options(recording);

	return tracer_trace(recording_tracer(recording), &locks, locations, depth, ret);
}

const struct frame *callers_find(struct callers *callers, const location_t *locations,
				 unsigned int depth)
{
	uint64_t hash = hash_mix(0, depth);

	for (unsigned int i = 0; i < depth; i++)
		hash = hash_mix(hash, locations[i]);

	struct cached_caller *cached = &callers->cache[hash >> (64 - CACHE_BITS)];
	struct trace trace;

	if (cached->hash != hash) {
		bool wanted = callers_trace(callers->recording, locations, depth, &trace);

		*cached = (struct cached_caller){ hash, wanted ? trace.charged : NULL };
	}
	return cached->frame;
}
