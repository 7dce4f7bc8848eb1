#include "tests/support/fake_locks.h"

#define PATH_FRAMES 32

struct fake_locks fake_locks_create(bool holders)
{
	struct fake_locks locks = { fake_create(), lock_facts_create() };

	locks.fake->header->identity->holders = holders;
	fake_event_attr(locks.fake, "cpu-clock",
			(struct perf_event_attr){
				.type = PERF_TYPE_SOFTWARE,
				.config = PERF_COUNT_SW_CPU_CLOCK,
				.sample_period = FAKE_PERIOD,
				.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					       PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN |
					       (holders ? PERF_SAMPLE_ADDR : 0),
			});
	return locks;
}

void fake_locks_clear(struct fake_locks *locks)
{
	lock_facts_destroy(locks->facts);
	fake_destroy(locks->fake);
}

static unsigned int make_path(struct fake_locks *locks, const char *text, uint64_t *path)
{
	g_auto(GStrv) words = g_strsplit(text, " ", PATH_FRAMES);
	unsigned int depth = 0;

	for (; words[depth]; depth++)
		path[depth] = fake_address(locks->fake, words[depth]);
	return depth;
}

static struct lock_identity make_identity(const struct fake_lock *lock, uint64_t site)
{
	return (struct lock_identity){
		.name = lock->name,
		.unnamed = *lock->name == '[' ? LOCK_UNNAMED_UNTYPED : LOCK_NAMED,
		.type = lock->type ?: LOCK_TYPE_SPINLOCK,
		.partial = lock->partial,
		.site = site,
	};
}

void fake_add_site(struct fake_locks *locks, const char *text, struct fake_lock lock)
{
	uint64_t path[PATH_FRAMES] = { 0 };
	unsigned int depth = make_path(locks, text, path);

	lock_facts_add_site(locks->facts, path, depth,
			    &(struct lock_site){ make_identity(&lock, path[MAX(depth, 1) - 1]),
						 .irq_unlock = lock.irq_unlock,
						 .to_caller = lock.to_caller });
}

void fake_add_holds(struct fake_locks *locks, const char *stack, const struct fake_lock *held)
{
	struct held_lock all[PATH_FRAMES];
	uint64_t path[PATH_FRAMES] = { 0 };
	unsigned int depth = make_path(locks, stack, path), count = 0;

	for (; held->name; held++) {
		uint64_t site = held->taken_at ? fake_address(locks->fake, held->taken_at)
					       : path[held->frame];

		all[count++] =
			(struct held_lock){ make_identity(held, site), held->frame,
					    .certain = !held->may_hold, .shared = held->shared };
	}
	lock_facts_add_holds(locks->facts, path, depth, all, count, true);
}

void fake_span(struct fake_locks *locks, uint64_t address, const char *name, uint64_t first_ns,
	       uint64_t last_ns)
{
	lock_facts_add_span(locks->facts,
			    &(struct lock_span){ address, first_ns, last_ns, name, *name != '[' });
}

void fake_locks_save(struct fake_locks *locks, const char *path)
{
	GBytes **payload = &locks->fake->header->payloads[PRIVATE_LOCK_FACTS];

	g_clear_pointer(payload, g_bytes_unref);
	*payload = lock_facts_encode(locks->facts);
	fake_save(locks->fake, path);
}
