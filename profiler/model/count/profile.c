#include "profiler/model/count/profile.h"

#include "profiler/model/count/shortcuts.h"
#include "profiler/model/kernel/kernel.h"
#include "profiler/model/word_map.h"

#define FIRST_SLOTS 1024
#define BATCH 64
#define BATCH_WORDS 2048

/* Only the words that the options ask for are hashed and stored. */
struct context {
	const char *comm, *cgroup;
	int32_t pid, tid;
	uint32_t cpu, unused;
	uint64_t slice;
};

#define CONTEXT_WORDS (sizeof(struct context) / sizeof(uint64_t))

struct bucket {
	uint64_t samples, period;
	uint64_t shape; /* as make_shape() */
	uint64_t key[]; /* the chain's locations, then the context */
};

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
		size_t *shortcuts[BATCH]; /* each is told its bucket's position; or NULL */
		uint64_t words[BATCH_WORDS + BUCKET_WORDS + CHAIN_MAX + CONTEXT_WORDS];
	} batch;

	struct chain chain;
};

#define POSITION_MASK ((UINT64_C(1) << 40) - 1)

static uint64_t make_shape(uint32_t event, bool idle_task, unsigned int depth)
{
	return (uint64_t)event << 32 | idle_task << 16 | depth;
}

static unsigned int shape_depth(uint64_t shape)
{
	return shape & 0xffff;
}

void profile_clear(struct profile *profile)
{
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
	profile->context_words = options->keys || options->slice_ns ? CONTEXT_WORDS : 0;
	profile_clear(profile);
	return profile;
}

void profile_destroy(struct profile *profile)
{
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
	return shape_depth(shape) + profile->context_words;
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
	profile->slot_mask = profile->slot_mask * 2 + 1;
	g_free(profile->slots);
	profile->slots = g_new0(uint64_t, profile->slot_mask + 1);
	prefer_huge_pages(profile->slots, (profile->slot_mask + 1) * sizeof(uint64_t));
	for (size_t at = 0; at < profile->used;
	     at += BUCKET_WORDS + key_words(profile, bucket_at(profile, at)->shape))
		index_bucket(profile, at);
}

static G_GNUC_NO_INLINE struct bucket *bucket_create(struct profile *profile, uint64_t shape,
						     const uint64_t *key)
{
	unsigned int words = key_words(profile, shape);
	size_t position = profile->used;

	if (++profile->buckets * 3 > profile->slot_mask)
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

static void count_batch(struct profile *profile)
{
	const uint64_t *hashes = profile->batch.hashes, *next = profile->batch.words;

	prefetch_buckets(profile, hashes, profile->batch.count);
	for (unsigned int i = 0; i < profile->batch.count; i++) {
		const struct bucket *waiting = (const struct bucket *)next;
		unsigned int words = key_words(profile, waiting->shape);
		struct bucket *bucket =
			bucket_get(profile, hashes[i], waiting->shape, waiting->key, words);

		bucket->samples++;
		bucket->period += waiting->period;
		if (profile->batch.shortcuts[i])
			*profile->batch.shortcuts[i] = (uint64_t *)bucket - profile->words;
		next += BUCKET_WORDS + words;
	}
	profile->batch.count = profile->batch.used = 0;
}

static void put_context(struct profile *profile, const struct sample *sample, uint64_t *words)
{
	const struct profile_options *options = &profile->options;
	struct context context = {
		.comm = options->keys & KEY_COMM ? recording_comm(profile->recording, sample)
						 : NULL,
		.cgroup = options->keys & KEY_CGROUP ? recording_cgroup(profile->recording, sample)
						     : NULL,
		.pid = options->keys & KEY_PID ? sample->pid : 0,
		.tid = options->keys & KEY_TID ? sample->tid : 0,
		.cpu = options->keys & KEY_CPU ? sample->cpu : 0,
		.slice = options->slice_ns ? sample->time / options->slice_ns : 0,
	};

	memcpy(words, &context, sizeof(context));
}

/* @shortcuts may be NULL. */
static void add_sample(struct profile *profile, const struct sample *sample,
		       struct shortcuts *shortcuts)
{
	struct bucket *waiting = (struct bucket *)(profile->batch.words + profile->batch.used);
	struct chain *chain = &profile->chain;

	tracer_chain(profile->reader->tracer, sample, profile->options.chains, chain);
	waiting->period = sample->period;
	waiting->shape = make_shape(sample->event->index, !sample->tid, chain->depth);
	waiting->key[0] = chain->locations[0];
	if (chain->depth > 1)
		memcpy(waiting->key, chain->locations, chain->depth * sizeof(location_t));
	if (profile->context_words)
		put_context(profile, sample, waiting->key + chain->depth);

	unsigned int words = key_words(profile, waiting->shape);
	uint64_t hash = hash_key(waiting->shape, waiting->key, words);

	__builtin_prefetch(&profile->slots[hash & profile->slot_mask]);
	profile->batch.shortcuts[profile->batch.count] =
		shortcuts ? shortcuts_add(shortcuts, sample, chain) : NULL;
	profile->batch.hashes[profile->batch.count++] = hash;
	profile->batch.used += BUCKET_WORDS + words;
	if (profile->batch.count == BATCH || profile->batch.used >= BATCH_WORDS)
		count_batch(profile);
}

void profile_add(struct profile *profile, const struct sample *sample)
{
	add_sample(profile, sample, NULL);
}

static bool takes_shortcuts(const struct profile *profile)
{
	return !profile->context_words && reader_can_skip(profile->reader, profile->options.chains);
}

/* Counts those of the next samples that are like an earlier one. */
static void add_known(struct profile *profile, struct shortcuts *shortcuts)
{
	const struct record *records;
	struct destinations found;
	unsigned int count;

	while ((count = reader_peek(profile->reader, &records))) {
		count_batch(profile); /* which completes the newest shortcuts */
		shortcuts_follow(shortcuts, records, count, &found);
		for (unsigned int i = 0; i < count; i++) {
			if (found.places[i] == NO_SHORTCUT)
				continue;

			struct bucket *bucket = bucket_at(profile, found.places[i]);

			bucket->samples++;
			bucket->period += found.periods[i];
		}
		reader_skip(profile->reader, count, found.unknown, found.unknown_count);
	}
}

static void profile_add_rest(struct profile *profile)
{
	g_autoptr(Shortcuts) shortcuts = shortcuts_create(profile->reader->tracer->machine);
	const struct sample *sample;

	while ((sample = reader_next(profile->reader))) {
		bool quick = takes_shortcuts(profile);

		add_sample(profile, sample, quick ? shortcuts : NULL);
		if (quick)
			add_known(profile, shortcuts);
	}
	count_batch(profile);
}

struct profile *profile_read(struct recording *recording, const struct profile_options *options,
			     GError **error)
{
	g_autoptr(Profile) profile = profile_create(recording, options);

	profile_add_rest(profile);
	return recording_finish(recording, error) ? g_steal_pointer(&profile) : NULL;
}

struct recording *profile_recording(const struct profile *profile)
{
	return profile->recording;
}

/*
 * The idle task also serves interrupts, and tid 0 is also any task of another pid namespace, so
 * the leaf decides where it can.
 */
static bool is_idle(struct recording *recording, const struct frame *leaf)
{
	return leaf->idle || (leaf->kernel && !kernel_has_symbols(recording_kernel(recording)));
}

bool profile_next_as(const struct profile *profile, const struct lock_options *locks,
		     size_t *position, struct profile_entry *ret)
{
	struct recording *recording = profile->recording;

	/* The counts stay what they are to a caller; only where they are kept changes. */
	if (profile->batch.count)
		count_batch((struct profile *)profile);

	while (*position < profile->used) {
		const struct bucket *bucket = bucket_at(profile, *position);
		unsigned int depth = shape_depth(bucket->shape);
		struct context context = { 0 };
		struct trace trace;

		*position += BUCKET_WORDS + key_words(profile, bucket->shape);
		if (!tracer_trace(profile->reader->tracer, locks, bucket->key, depth, &trace))
			continue;

		const struct event *event =
			recording_header(recording)->events->pdata[bucket->shape >> 32];

		memcpy(&context, bucket->key + depth, profile->context_words * sizeof(uint64_t));
		*ret = (struct profile_entry){
			.event = event,
			.event_name = recording_event_name(recording, event),
			.comm = context.comm,
			.cgroup = context.cgroup,
			.pid = context.pid,
			.tid = context.tid,
			.cpu = context.cpu,
			.slice = context.slice,
			.samples = bucket->samples,
			.period = bucket->period,
			.idle = bucket->shape >> 16 & 1 && is_idle(recording, trace.leaf),
			.trace = trace,
		};
		return true;
	}
	return false;
}

bool profile_next(const struct profile *profile, size_t *position, struct profile_entry *ret)
{
	return profile_next_as(profile, &recording_options(profile->recording)->locks, position,
			       ret);
}
