#include "profiler/model/count/profile.h"

#include "profiler/model/kernel/kernel.h"
#include "profiler/model/reader.h"
#include "profiler/model/word_map.h"
#include "symbols/huge_pages.h"

#define FIRST_SLOTS 1024
#define BATCH 64
#define BATCH_WORDS 2048

#define CONTEXT_WORDS (sizeof(struct sample_context) / sizeof(uint64_t))

struct bucket {
	uint64_t samples, period;
	uint64_t shape; /* as make_shape() */
	uint64_t key[]; /* the chain's locations, the context, and if SIGHTED a lock's sighting */
};

/* In a shape, above the depth. */
#define IDLE_TASK (1 << 16)
#define SIGHTED (1 << 17)

/* A sighting's address is the last word of the key, and its times follow. */
#define SIGHTING_WORDS (sizeof(struct lock_sighting) / sizeof(uint64_t))
#define BUCKET_WORDS (sizeof(struct bucket) / sizeof(uint64_t))

/* GHashTable would take most of a report's time, so this has its own open-addressed table. */
struct profile {
	struct recording *recording;
	struct sample_reader *reader;
	struct profile_options options;
	unsigned int context_words;

	uint64_t *words; /* the buckets, end to end */
	size_t used, allocated;
	/* 0 if free; else the upper bits of the hash over a bucket's position plus one. */
	uint64_t *slots;
	size_t slot_mask, buckets;

	/*
	 * A look-up misses the cache twice. Samples wait here as buckets of their own, so that the
	 * misses of a whole batch overlap.
	 */
	struct {
		unsigned int count, used;
		uint64_t hashes[BATCH];
		uint64_t words[BATCH_WORDS + BUCKET_WORDS + CHAIN_MAX + CONTEXT_WORDS +
			       SIGHTING_WORDS];
	} batch;

	struct chain chain;
	struct lock_catalog
		*catalog; /* made when the entries are walked; NULL once that is outdated */
};

#define POSITION_MASK ((UINT64_C(1) << 40) - 1)

static uint64_t make_shape(const struct chain_count *count)
{
	return (uint64_t)count->event->index << 32 | (count->idle_task ? IDLE_TASK : 0) |
	       (count->sighting.address ? SIGHTED : 0) | count->depth;
}

static unsigned int shape_depth(uint64_t shape)
{
	return shape & 0xffff;
}

void profile_clear(struct profile *profile)
{
	g_clear_pointer(&profile->catalog, lock_catalog_destroy);
	g_clear_pointer(&profile->words, g_free);
	g_free(profile->slots);
	profile->slots = g_new0(uint64_t, FIRST_SLOTS);
	profile->slot_mask = FIRST_SLOTS - 1;
	profile->used = profile->allocated = profile->buckets = 0;
	profile->batch.count = profile->batch.used = 0;
}

struct profile *profile_create(struct recording *recording, const struct profile_options *options)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->recording = recording;
	profile->reader = recording_reader(recording);
	profile->options = *options;
	profile->context_words =
		options->keys & ~LOCK_KEYS || options->slice_ns ? CONTEXT_WORDS : 0;
	profile_clear(profile);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	g_clear_pointer(&profile->catalog, lock_catalog_destroy);
	g_free(profile->words);
	g_free(profile->slots);
	g_free(profile);
}

static inline uint64_t hash_key(uint64_t shape, const uint64_t *key, unsigned int words)
{
	uint64_t hash = shape;

	for (unsigned int i = 0; i < words; i++)
		hash = hash_mix(hash, key[i]);
	return hash ^ hash >> 32;
}

static struct bucket *bucket_at(const struct profile *profile, size_t position)
{
	return (struct bucket *)(profile->words + position);
}

static unsigned int key_words(const struct profile *profile, uint64_t shape)
{
	return shape_depth(shape) + profile->context_words + !!(shape & SIGHTED);
}

static unsigned int bucket_words(const struct profile *profile, uint64_t shape)
{
	return BUCKET_WORDS + shape_depth(shape) + profile->context_words +
	       (shape & SIGHTED ? SIGHTING_WORDS : 0);
}

static struct lock_sighting *sighting_of(const struct profile *profile, const struct bucket *bucket)
{
	return (struct lock_sighting *)(bucket->key + key_words(profile, bucket->shape) - 1);
}

static void index_bucket(struct profile *profile, size_t position)
{
	const struct bucket *bucket = bucket_at(profile, position);
	uint64_t hash = hash_key(bucket->shape, bucket->key, key_words(profile, bucket->shape));
	size_t slot = hash & profile->slot_mask;

	while (profile->slots[slot])
		slot = (slot + 1) & profile->slot_mask;
	profile->slots[slot] = (hash & ~POSITION_MASK) | (position + 1);
}

static void grow_slots(struct profile *profile)
{
	profile->slot_mask = profile->slot_mask * 4 + 3;
	g_free(profile->slots);
	profile->slots = huge_table((profile->slot_mask + 1) * sizeof(uint64_t));
	for (size_t at = 0; at < profile->used;
	     at += bucket_words(profile, bucket_at(profile, at)->shape))
		index_bucket(profile, at);
}

static G_GNUC_NO_INLINE struct bucket *bucket_create(struct profile *profile, uint64_t shape,
						     const uint64_t *key)
{
	unsigned int words = bucket_words(profile, shape) - BUCKET_WORDS;
	size_t position = profile->used;

	if (++profile->buckets * 2 > profile->slot_mask)
		grow_slots(profile);
	profile->used += BUCKET_WORDS + words;
	if (profile->used > profile->allocated) {
		profile->allocated = profile->used * 2;
		profile->words = g_renew(uint64_t, profile->words, profile->allocated);
	}

	struct bucket *bucket = bucket_at(profile, position);

	*bucket = (struct bucket){ .shape = shape };
	memcpy(bucket->key, key, words * sizeof(*key));
	index_bucket(profile, position);
	return bucket;
}

void profile_reserve(struct profile *profile, size_t chains, size_t locations)
{
	size_t words = profile->used + chains * bucket_words(profile, 0) + locations;

	if (words <= profile->allocated)
		return;
	profile->allocated = words;
	profile->words = prefer_huge_pages(g_renew(uint64_t, profile->words, words),
					   words * sizeof(uint64_t));
}

static inline struct bucket *bucket_get(struct profile *profile, uint64_t hash, uint64_t shape,
					const uint64_t *key, unsigned int words)
{
	for (size_t i = hash;; i++) {
		uint64_t slot = profile->slots[i & profile->slot_mask];

		if (!slot)
			return bucket_create(profile, shape, key);
		if ((slot ^ hash) & ~POSITION_MASK)
			continue;

		struct bucket *bucket = bucket_at(profile, (slot & POSITION_MASK) - 1);

		if (bucket->shape == shape && bucket->key[0] == key[0] &&
		    (words == 1 || !memcmp(bucket->key, key, words * sizeof(*key))))
			return bucket;
	}
}

static inline void prefetch_buckets(const struct profile *profile, const uint64_t *hashes,
				    unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		uint64_t slot = profile->slots[hashes[i] & profile->slot_mask];

		if (slot)
			__builtin_prefetch(bucket_at(profile, (slot & POSITION_MASK) - 1)->key);
	}
}

static void widen(struct lock_sighting *sighting, const struct lock_sighting *other)
{
	sighting->first_ns = MIN(sighting->first_ns, other->first_ns);
	sighting->last_ns = MAX(sighting->last_ns, other->last_ns);
}

static void count_batch(struct profile *profile)
{
	const uint64_t *hashes = profile->batch.hashes, *next = profile->batch.words;

	g_clear_pointer(&profile->catalog, lock_catalog_destroy);
	prefetch_buckets(profile, hashes, profile->batch.count);
	for (unsigned int i = 0; i < profile->batch.count; i++) {
		const struct bucket *waiting = (const struct bucket *)next;
		unsigned int words = key_words(profile, waiting->shape);
		struct bucket *bucket =
			bucket_get(profile, hashes[i], waiting->shape, waiting->key, words);

		bucket->samples += waiting->samples;
		bucket->period += waiting->period;
		if (waiting->shape & SIGHTED)
			widen(sighting_of(profile, bucket), sighting_of(profile, waiting));
		next += bucket_words(profile, waiting->shape);
	}
	profile->batch.count = profile->batch.used = 0;
}

void profile_add_chain(struct profile *profile, const struct chain_count *count)
{
	struct bucket *waiting = (struct bucket *)(profile->batch.words + profile->batch.used);

	waiting->samples = count->samples;
	waiting->period = count->period;
	waiting->shape = make_shape(count);
	waiting->key[0] = count->locations[0];
	if (count->depth > 1)
		memcpy(waiting->key, count->locations, count->depth * sizeof(location_t));
	if (profile->context_words)
		memcpy(waiting->key + count->depth, &count->context, sizeof(count->context));
	if (count->sighting.address)
		*sighting_of(profile, waiting) = count->sighting;

	unsigned int words = key_words(profile, waiting->shape);
	uint64_t hash = hash_key(waiting->shape, waiting->key, words);

	__builtin_prefetch(&profile->slots[hash & profile->slot_mask]);
	profile->batch.hashes[profile->batch.count++] = hash;
	profile->batch.used += bucket_words(profile, waiting->shape);
	if (profile->batch.count == BATCH || profile->batch.used >= BATCH_WORDS)
		count_batch(profile);
}

static bool keeps_address(const struct profile *profile, const struct sample *sample,
			  const struct chain *chain)
{
	return sample->event->layout.addr && profile->options.keys & LOCK_KEYS && chain->may_lock &&
	       lock_source_has_addresses(recording_lock_source(profile->recording));
}

void profile_describe(struct profile *profile, const struct sample *sample, struct chain_count *ret)
{
	struct chain *chain = &profile->chain;

	tracer_chain(profile->reader->tracer, sample, profile->options.chains, chain);
	*ret = (struct chain_count){
		.event = sample->event,
		.locations = chain->locations,
		.depth = chain->depth,
		.idle_task = !sample->tid,
		.samples = sample->count,
		.period = sample->period,
	};
	if (profile->context_words)
		ret->context = sample_context(profile->recording, sample, &profile->options);
	if (keeps_address(profile, sample, chain))
		ret->sighting = (struct lock_sighting){ sample->addr, sample->time, sample->time };
}

void profile_add(struct profile *profile, const struct sample *sample)
{
	struct chain_count count;

	profile_describe(profile, sample, &count);
	profile_add_chain(profile, &count);
}

const struct profile_options *profile_options(const struct profile *profile)
{
	return &profile->options;
}

struct recording *profile_recording(const struct profile *profile)
{
	return profile->recording;
}

bool profile_has_lock_names(const struct profile *profile)
{
	return lock_source_has_names(recording_lock_source(profile->recording));
}

/*
 * The idle task also serves interrupts, and tid 0 is also any task of another pid namespace, so
 * the leaf decides where it can. A guest also halts to wait for a lock, which is not idling.
 */
static bool is_idle(struct recording *recording, const struct trace *trace)
{
	const struct frame *leaf = trace->leaf;

	if (trace->lock.length || trace->missed_class)
		return false;
	return leaf->idle || (leaf->kernel && !kernel_has_symbols(recording_kernel(recording)));
}

static bool next_count(const struct profile *profile, size_t *position, struct chain_count *ret)
{
	/* The counts stay what they are to a caller; only where they are kept changes. */
	if (profile->batch.count)
		count_batch((struct profile *)profile);
	if (*position >= profile->used)
		return false;

	const struct bucket *bucket = bucket_at(profile, *position);

	*position += bucket_words(profile, bucket->shape);
	*ret = (struct chain_count){
		.event = header_event(recording_header(profile->recording), bucket->shape >> 32),
		.locations = bucket->key,
		.depth = shape_depth(bucket->shape),
		.idle_task = bucket->shape & IDLE_TASK,
		.samples = bucket->samples,
		.period = bucket->period,
	};
	if (profile->context_words)
		memcpy(&ret->context, bucket->key + ret->depth, sizeof(ret->context));
	if (bucket->shape & SIGHTED)
		ret->sighting = *sighting_of(profile, bucket);
	return true;
}

struct profile *profile_select(const struct profile *profile, unsigned int keys,
			       const struct sample_context *context)
{
	struct profile *part = profile_create(profile->recording, &profile->options);
	struct chain_count count;

	for (size_t position = 0; next_count(profile, &position, &count);) {
		if ((!(keys & KEY_TID) || count.context.tid == context->tid) &&
		    (!(keys & KEY_CPU) || count.context.cpu == context->cpu))
			profile_add_chain(part, &count);
	}
	return part;
}

void profile_merge(struct profile *profile, const struct profile *other)
{
	struct chain_count count;

	for (size_t position = 0; next_count(other, &position, &count);)
		profile_add_chain(profile, &count);
}

/* What --dsos and --symbols leave out may still name the rest. */
static struct lock_catalog *learn_locks(const struct profile *profile)
{
	struct tracer *tracer = profile->reader->tracer;
	struct lock_catalog *catalog =
		lock_catalog_create(recording_lock_source(profile->recording));
	struct chain_count count;
	struct trace trace;

	for (size_t position = 0;
	     profile_has_lock_names(profile) && next_count(profile, &position, &count);) {
		if (!(count.locations[0] & LOCATION_KERNEL))
			continue;
		tracer_trace(tracer, &(struct lock_options){ 0 }, count.locations, count.depth,
			     &trace);
		lock_catalog_learn(catalog, &trace, &count.sighting, count.period);
	}
	lock_catalog_settle(catalog);
	return catalog;
}

static void name_locks(const struct profile *profile, const struct lock_options *locks,
		       const struct chain_count *count, struct profile_entry *entry)
{
	lock_catalog_find(profile->catalog, &entry->trace,
			  tracer_classes(profile->reader->tracer, locks), &count->sighting,
			  &entry->locks);
	if (profile->options.keys & KEY_HOLDER)
		lock_catalog_find_held(profile->catalog, &entry->trace, &entry->locks);
}

bool profile_next_as(const struct profile *profile, const struct lock_options *locks,
		     size_t *position, struct profile_entry *ret)
{
	struct recording *recording = profile->recording;
	struct chain_count count;
	struct trace trace;

	while (next_count(profile, position, &count)) {
		if (profile->options.keys & LOCK_KEYS && !profile->catalog)
			((struct profile *)profile)->catalog = learn_locks(profile);
		if (!tracer_trace(profile->reader->tracer, locks, count.locations, count.depth,
				  &trace))
			continue;
		*ret = (struct profile_entry){
			.event = count.event,
			.event_name = recording_event_name(recording, count.event),
			.context = count.context,
			.samples = count.samples,
			.period = count.period,
			.idle = count.idle_task && is_idle(recording, &trace),
			.trace = trace,
		};
		if (profile->catalog)
			name_locks(profile, locks, &count, ret);
		return true;
	}
	return false;
}

bool profile_next(const struct profile *profile, size_t *position, struct profile_entry *ret)
{
	return profile_next_as(profile, &recording_options(profile->recording)->locks, position,
			       ret);
}
