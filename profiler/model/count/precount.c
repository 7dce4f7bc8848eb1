/*
 * Reads a recording into a profile. Most samples are like an earlier one, so they are counted by
 * their fingerprints alone, and only the first of a kind is parsed and located.
 */
#include "profiler/model/count/fingerprint.h"
#include "profiler/model/count/stand_ins.h"
#include "profiler/model/reader.h"
#include "profiler/model/word_map.h"
#include "symbols/huge_pages.h"

#define BATCH 256
#define SLOTS_AHEAD 16
#define FIRST_BITS 11
/* A small table grows fourfold, and from this size on twofold. */
#define LARGE_BITS 17
/* Samples that a profile takes as one may differ here, so a table this large is emptied instead. */
#define MOST_BITS 21

/* The first sample of a kind. Its context follows its locations, if the profile keeps any. */
struct first {
	const struct event *event;
	uint64_t samples, period; /* from its slot, at the end */
	unsigned int depth;
	bool idle_task;
	location_t locations[];
};

struct slot {
	uint64_t hash; /* 0 if it is free */
	uint64_t samples, period;
	struct first *first;
};

struct precount {
	struct profile *profile;
	struct sample_reader *reader;
	struct fingerprinter *printer; /* NULL if there can be no fingerprints */
	bool reads_ahead;
	size_t context_size;
	struct word_map memory; /* of the firsts */
	struct keyed *firsts;	/* each struct first by its leaf, in the order in which they came */
	size_t used, locations; /* how many firsts there are, and what they hold */
	struct slot *slots;
	unsigned int bits;
	struct sample sample;
};

static void make_slots(struct precount *precount, unsigned int bits)
{
	size_t size = sizeof(struct slot) << bits;

	precount->bits = bits;
	precount->firsts = g_renew(struct keyed, precount->firsts, (size_t)1 << bits);
	precount->slots = huge_table(size);
}

static void start_empty(struct precount *precount)
{
	make_slots(precount, FIRST_BITS);
	word_map_init(&precount->memory);
	precount->used = precount->locations = 0;
}

static struct precount *precount_create(struct profile *profile)
{
	struct precount *precount = g_new0(struct precount, 1);
	const struct profile_options *options = profile_options(profile);
	unsigned int jobs = recording_options(profile_recording(profile))->jobs;

	precount->profile = profile;
	precount->reader = recording_reader(profile_recording(profile));
	precount->printer = fingerprinter_create(precount->reader->tracer, options);
	precount->context_size = options->keys & ~LOCK_KEYS ? sizeof(struct sample_context) : 0;
	/* The records and the kernel's symbols have a thread each already. */
	precount->reads_ahead = jobs ? jobs > 3 : g_get_num_processors() > 1;
	start_empty(precount);
	return precount;
}

static void precount_destroy(struct precount *precount)
{
	fingerprinter_destroy(precount->printer);
	word_map_deinit(&precount->memory);
	g_free(precount->slots);
	g_free(precount->firsts);
	g_free(precount);
}
typedef struct precount Precount;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Precount, precount_destroy)

static inline struct slot *first_slot(const struct precount *precount, uint64_t hash)
{
	return &precount->slots[hash >> (64 - precount->bits)];
}

static inline struct slot *find_slot(const struct precount *precount, uint64_t hash)
{
	struct slot *slot = first_slot(precount, hash);

	while (G_UNLIKELY(slot->hash != hash) && slot->hash) {
		if (++slot == precount->slots + ((size_t)1 << precount->bits))
			slot = precount->slots;
	}
	return slot;
}

static void grow(struct precount *precount)
{
	g_autofree struct slot *old = precount->slots;
	unsigned int bits = precount->bits;

	make_slots(precount, bits + (bits < LARGE_BITS ? 2 : 1));
	for (size_t i = 0; i < (size_t)1 << bits; i++) {
		if (old[i].hash)
			*find_slot(precount, old[i].hash) = old[i];
	}
}

/* Hands all counts to the profile. Sorted by function, they are also summed with fewer cache
 * misses. */
static void drain(struct precount *precount, bool by_function)
{
	struct keyed *firsts = precount->firsts;
	size_t length = precount->used;
	/* A lock is named from the very addresses that lead to it. */
	bool names_locks = by_function && profile_options(precount->profile)->keys & LOCK_KEYS &&
			   profile_has_lock_names(precount->profile);

	for (size_t i = 0; i < (size_t)1 << precount->bits; i++) {
		const struct slot *slot = &precount->slots[i];

		if (slot->hash) {
			slot->first->samples = slot->samples;
			slot->first->period = slot->period;
		}
	}
	g_free(precount->slots);

	profile_reserve(precount->profile, length, precount->locations);
	if (by_function)
		stand_ins_choose(precount->reader->tracer, firsts, length);
	for (size_t i = 0; i < length; i++) {
		struct first *first = firsts[i].item;
		struct chain_count count = {
			.event = first->event,
			.locations = first->locations,
			.depth = first->depth,
			.idle_task = first->idle_task,
			.samples = first->samples,
			.period = first->period,
		};

		__builtin_prefetch(firsts[MIN(i + SLOTS_AHEAD, length - 1)].item);
		if (!names_locks || first->depth == 1 || !(firsts[i].key & LOCATION_KERNEL))
			first->locations[0] = firsts[i].key;
		memcpy(&count.context, first->locations + first->depth, precount->context_size);
		profile_add_chain(precount->profile, &count);
	}
	word_map_deinit(&precount->memory);
	start_empty(precount);
}

static void make_room(struct precount *precount)
{
	if ((precount->used + BATCH) * 4 < (size_t)3 << precount->bits)
		return;
	if (precount->bits < MOST_BITS)
		grow(precount);
	else
		drain(precount, false);
}

static struct first *keep_first(struct precount *precount, const struct chain_count *count)
{
	size_t size = count->depth * sizeof(location_t);
	struct first *first =
		word_map_alloc(&precount->memory, sizeof(*first) + size + precount->context_size);

	first->event = count->event;
	first->depth = count->depth;
	precount->locations += count->depth;
	first->idle_task = count->idle_task;
	memcpy(first->locations, count->locations, size);
	memcpy(first->locations + first->depth, &count->context, precount->context_size);
	precount->firsts[precount->used++] = (struct keyed){ first->locations[0], first };
	return first;
}

static void read_names_ahead(const struct precount *precount, location_t leaf)
{
	if (precount->reads_ahead && location_is_known(leaf) && !(leaf & LOCATION_KERNEL))
		dso_read_ahead(regions_get(precount->reader->tracer->machine->regions, leaf)->dso);
}

/* False if the sample has to wait for its user frames. */
static G_GNUC_NO_INLINE bool fill_slot(struct precount *precount, struct slot *slot, uint64_t hash,
				       const struct record *record)
{
	struct chain_count count;

	if (!sample_parse(record, &precount->sample) || sample_is_deferred(&precount->sample))
		return false;
	profile_describe(precount->profile, &precount->sample, &count);
	slot->hash = hash;
	slot->first = keep_first(precount, &count);
	read_names_ahead(precount, count.locations[0]);
	return true;
}

/* Returns how many of the samples it counted. */
static unsigned int count_samples(struct precount *precount, const struct record *records,
				  unsigned int count)
{
	struct fingerprint prints[BATCH];

	count = fingerprints_take(precount->printer, records, MIN(count, BATCH), prints);
	make_room(precount);
	for (unsigned int i = 0; i < MIN(count, SLOTS_AHEAD); i++)
		__builtin_prefetch(first_slot(precount, prints[i].hash));
	for (unsigned int i = 0; i < count; i++) {
		if (i + SLOTS_AHEAD < count)
			__builtin_prefetch(first_slot(precount, prints[i + SLOTS_AHEAD].hash));

		struct slot *slot = find_slot(precount, prints[i].hash);

		if (G_UNLIKELY(!slot->hash) &&
		    !fill_slot(precount, slot, prints[i].hash, &records[i]))
			return i;
		slot->samples++;
		slot->period += prints[i].period;
	}
	return count;
}

/* NULL at the end. */
static const struct sample *next_uncounted(struct precount *precount)
{
	const struct record *records;
	unsigned int count;

	while (precount->printer && (count = reader_peek(precount->reader, &records)) &&
	       (count = count_samples(precount, records, count)))
		reader_skip(precount->reader, count);
	return reader_next(precount->reader);
}

struct profile *profile_read(struct recording *recording, const struct profile_options *options,
			     GError **error)
{
	g_autoptr(Profile) profile = profile_create(recording, options);
	g_autoptr(Precount) precount = precount_create(profile);

	for (const struct sample *sample; (sample = next_uncounted(precount));)
		profile_add(profile, sample);
	if (!recording_finish(recording, error))
		return NULL;
	drain(precount, options->by_function && !tracer_looks_inside(recording_tracer(recording)));
	return g_steal_pointer(&profile);
}
