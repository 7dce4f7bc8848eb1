/* This runs for every sample, and passes on only what is new. */
#include "profiler/record/locks/watch.h"

#include "profiler/record/locks/machine.h"
#include "profiler/tracepoint/format.h"
#include "symbols/hash.h"
#include "symbols/kernel/contention.h"

#define BACKLOG_MAX (8 << 20) /* frames */
#define USE_SLOTS 1024
/* Above the lock part, the frames that can bear on a lock's name. */
#define NAMING_FRAMES 12

#define WATCHED_CLASSES (LOCK_KERNEL_CLASSES | LOCK_EXTRA)
/* The program, and the trampolines that lead to it. */
#define BPF_FRAMES_MAX 6

struct lock_watch {
	struct watch_context *context;
	struct sighting_batch *batch; /* or NULL */
	gint64 read_us, previous_us;  /* when this pass began, and the one before */
	struct kernel_path path;
	struct recent_rules rules;

	/* By hash. One that another pushes out is only told twice. */
	struct {
		uint64_t key;
		unsigned int index; /* in the batch */
	} uses[USE_SLOTS];
};

struct lock_watch *lock_watch_create(struct watch_context *context)
{
	struct lock_watch *watch = g_new0(struct lock_watch, 1);

	watch->context = context;
	return watch;
}

void sighting_batch_destroy(struct sighting_batch *batch)
{
	g_array_unref(batch->sightings);
	g_array_unref(batch->frames);
	g_free(batch);
}

void lock_watch_destroy(struct lock_watch *watch)
{
	g_clear_pointer(&watch->batch, sighting_batch_destroy);
	g_free(watch);
}

static unsigned int add_sighting(struct lock_watch *watch, const struct kernel_chain *chain,
				 struct sighting sighting)
{
	if (!watch->batch) {
		watch->batch = g_new(struct sighting_batch, 1);
		*watch->batch =
			(struct sighting_batch){ g_array_new(false, false, sizeof(sighting)),
						 g_array_new(false, false, sizeof(uint64_t)),
						 watch->previous_us };
	}
	sighting.start = watch->batch->frames->len;
	sighting.depth = chain->depth;
	sighting.parent = chain->parent;
	g_array_append_vals(watch->batch->frames, chain->ips, chain->depth);
	g_array_append_val(watch->batch->sightings, sighting);
	return watch->batch->sightings->len - 1;
}

static struct kernel_chain naming_part(struct kernel_chain chain)
{
	chain.depth = MIN(chain.depth, chain.parent + NAMING_FRAMES);
	return chain;
}

/* Returns whether @chain counted as told before. Most calls write nothing. */
static bool set_told(struct watch_context *context, const struct kernel_chain *chain, bool told)
{
	uint64_t key = hash_words(0, chain->ips, chain->depth);
	_Atomic uint64_t *slot = &context->told[key >> 32 & (context->told_slots - 1)];
	bool was_told = atomic_load_explicit(slot, memory_order_relaxed) == key;

	if (was_told != told)
		atomic_store_explicit(slot, told ? key : 0, memory_order_relaxed);
	return was_told;
}

static void see_chain(struct lock_watch *watch, struct kernel_chain chain)
{
	if (!set_told(watch->context, &chain, true))
		add_sighting(watch, &chain, (struct sighting){ 0 });
}

static void see_use(struct lock_watch *watch, struct kernel_chain chain, struct sighting use)
{
	uint64_t key =
		hash_words(use.address, chain.ips + chain.parent, chain.depth - chain.parent);
	typeof(*watch->uses) *slot = &watch->uses[(key >> 32) % USE_SLOTS];

	if (slot->key != key || !watch->batch) {
		slot->key = key;
		slot->index = add_sighting(watch, &chain, use);
		return;
	}

	struct sighting *known =
		&g_array_index(watch->batch->sightings, struct sighting, slot->index);

	known->first_ns = MIN(known->first_ns, use.first_ns);
	known->last_ns = MAX(known->last_ns, use.last_ns);
}

static struct kernel_chain chain_of(const struct lock_watch *watch, unsigned int classes)
{
	const struct kernel_path *path = &watch->path;

	return (struct kernel_chain){ path->ips, path->depth,
				      kernel_path_lock_part(&watch->context->symbols, path->ips,
							    path->depth, classes) };
}

static uint64_t see_address(struct lock_watch *watch, const struct kernel_chain *chain,
			    const struct taken_registers *registers, uint64_t time)
{
	struct sighting use = { .first_ns = time, .last_ns = time };

	if ((!chain->parent && THIS_MACHINE != EM_AARCH64) || !watch->context->rules)
		return 0;
	use.address = address_rules_apply(watch->context->rules, &watch->rules, chain, registers,
					  &use.type);
	if (!use.address)
		return 0;

	/* A wrapper may take several locks, so a lock is named from below it where it can be. */
	struct kernel_chain below = chain_of(watch, LOCK_KERNEL_CLASSES & ~LOCK_WRAPPER);

	see_use(watch, naming_part(below.parent ? below : *chain), use);
	return use.address;
}

static void see_wait(struct lock_watch *watch, uint32_t flags, struct sighting use)
{
	use.type = contention_lock_type(flags);
	if (use.address)
		see_use(watch, naming_part(chain_of(watch, contention_classes(flags))), use);
}

static void see_contention(struct lock_watch *watch, const struct sample *sample)
{
	const struct event_format *format = sample->event->format;

	if (strcmp(format->name, "contention_begin") != 0 || strcmp(format->system, "lock") != 0)
		return;

	const struct format_field *address = event_format_field(format, "lock_addr");
	const struct format_field *flags = event_format_field(format, "flags");

	if (address && flags)
		see_wait(watch, field_number(flags, sample->raw),
			 (struct sighting){ .address = field_number(address, sample->raw),
					    .first_ns = sample->time,
					    .last_ns = sample->time });
}

void lock_watch_sample(struct lock_watch *watch, struct perf_event_header *record,
		       const struct sample *sample, const struct taken_registers *registers)
{
	uint64_t address = 0;

	if (kernel_path_of_sample(&watch->context->symbols, sample, &watch->path)) {
		struct kernel_chain chain = chain_of(watch, WATCHED_CLASSES);

		/* arm64 inlines its unlocks, so only the code tells whether a sample is in one. */
		if (watch->context->holders)
			see_chain(watch, chain);
		else if (chain.parent || THIS_MACHINE == EM_AARCH64)
			see_chain(watch, naming_part(chain));
		if (registers->mask)
			address = see_address(watch, &chain, registers, sample->time);
		else if (chain.parent && sample->event->format)
			see_contention(watch, sample);
	}
	if (registers->mask)
		memcpy((char *)record + sample->event->layout.addr, &address, sizeof(address));
}

/* A sum does not say when its waits were, so a name must hold for the whole recording. */
void lock_watch_summed(void *data, const struct lock_wait_sum *wait)
{
	struct lock_watch *watch = data;
	unsigned int skip = 0;

	while (skip < MIN(wait->depth, BPF_FRAMES_MAX) &&
	       !(lock_ranges_role(watch->context->symbols.ranges, wait->stack[skip] - 1).classes &
		 LOCK_KERNEL_CLASSES))
		skip++;
	watch->path.depth = wait->depth - skip;
	memcpy(watch->path.ips, wait->stack + skip, watch->path.depth * sizeof(*wait->stack));

	struct kernel_chain chain = chain_of(watch, WATCHED_CLASSES);

	if (!chain.parent)
		return;
	see_chain(watch, chain);
	see_wait(watch, wait->flags,
		 (struct sighting){ .address = wait->address, .last_ns = UINT64_MAX });
}

void lock_watch_begin(struct lock_watch *watch)
{
	watch->previous_us = watch->context->late ? 0 : watch->read_us;
	watch->read_us = g_get_monotonic_time();
}

void lock_watch_flush(struct lock_watch *watch)
{
	struct watch_context *context = watch->context;
	struct sighting_batch *batch = g_steal_pointer(&watch->batch);

	if (!batch)
		return;
	memset(watch->uses, 0, sizeof(watch->uses));
	if (context->backlog < BACKLOG_MAX) {
		context->backlog += batch->frames->len;
		g_async_queue_push(context->batches, batch);
		return;
	}
	context->dropped = true;
	for (unsigned int i = 0; i < batch->sightings->len; i++) {
		struct kernel_chain chain =
			sighting_chain(batch, &g_array_index(batch->sightings, struct sighting, i));

		set_told(context, &chain, false);
	}
	sighting_batch_destroy(batch);
}
