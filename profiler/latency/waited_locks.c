#include "profiler/latency/waited_locks.h"

#include "profiler/model/location.h"
#include "profiler/model/locks/catalog.h"
#include "profiler/model/word_map.h"
#include "symbols/hash.h"
#include "symbols/kernel/contention.h"

/* Enough for the lock code, and the frames that passed the lock down to it. */
#define FRAMES_MAX 20

struct entry {
	struct waited_lock lock;
	struct contention waits; /* with the locations below */
	uint64_t count;
	location_t locations[];
};

struct waited_locks {
	struct word_map by_hash;
	GHashTable *by_recording; /* to an array of its entries */
};

struct waited_locks *waited_locks_create(void)
{
	struct waited_locks *locks = g_new(struct waited_locks, 1);

	word_map_init(&locks->by_hash);
	locks->by_recording =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return locks;
}

void waited_locks_destroy(struct waited_locks *locks)
{
	g_hash_table_unref(locks->by_recording);
	word_map_deinit(&locks->by_hash);
	g_free(locks);
}

static struct entry *add_entry(struct waited_locks *locks, const struct contention *wait,
			       unsigned int depth)
{
	size_t size = depth * sizeof(location_t);
	struct entry *entry = word_map_alloc(&locks->by_hash, sizeof(*entry) + size);
	GPtrArray *entries = g_hash_table_lookup(locks->by_recording, wait->recording);

	if (!entries) {
		entries = g_ptr_array_new();
		g_hash_table_insert(locks->by_recording, wait->recording, entries);
	}
	g_ptr_array_add(entries, entry);
	entry->waits = *wait;
	entry->waits.depth = depth;
	entry->waits.locations = depth ? memcpy(entry->locations, wait->locations, size) : NULL;
	return entry;
}

const struct waited_lock *waited_locks_add(struct waited_locks *locks,
					   const struct contention *wait)
{
	unsigned int depth = 0;

	while (depth < MIN(wait->depth, FRAMES_MAX) && wait->locations[depth] & LOCATION_KERNEL)
		depth++;

	uint64_t hash = hash_words(hash_mix((uintptr_t)wait->recording, wait->address),
				   wait->locations, depth);
	struct entry *entry = word_map_find(&locks->by_hash, hash);

	if (!entry) {
		entry = add_entry(locks, wait, depth);
		word_map_insert(&locks->by_hash, hash, entry);
	}
	entry->waits.first_ns = MIN(entry->waits.first_ns, wait->first_ns);
	entry->waits.last_ns = MAX(entry->waits.last_ns, wait->last_ns);
	entry->count++;
	return &entry->lock;
}

static bool trace_with(const struct contention *waits, unsigned int classes, struct trace *ret)
{
	if (!waits->depth)
		return false;
	tracer_trace(recording_tracer(waits->recording), &(struct lock_options){ true, classes },
		     waits->locations, waits->depth, ret);
	return ret->lock.length;
}

/* A wait for the spinlock inside a sleeping lock has the spinlock's address, not the lock's. */
static bool trace_of(const struct contention *waits, struct trace *ret,
		     struct lock_sighting *sighting_ret)
{
	unsigned int outermost =
		trace_with(waits, contention_classes(0), ret) ? ret->lock.length : 0;

	if (!trace_with(waits, contention_classes(waits->flags), ret))
		return false;
	*sighting_ret = (struct lock_sighting){ 0 };
	if (ret->lock.length == outermost)
		*sighting_ret =
			(struct lock_sighting){ waits->address, waits->first_ns, waits->last_ns };
	return true;
}

static void name_entries(struct recording *recording, const GPtrArray *entries)
{
	g_autoptr(LockCatalog) catalog = lock_catalog_create(recording_lock_source(recording));
	struct lock_sighting sighting;
	struct trace trace;

	for (unsigned int i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (trace_of(&entry->waits, &trace, &sighting))
			lock_catalog_learn(catalog, &trace, &sighting, entry->count);
	}
	lock_catalog_settle(catalog);
	for (unsigned int i = 0; i < entries->len; i++) {
		struct entry *entry = entries->pdata[i];
		struct trace_locks found = { 0 };

		if (trace_of(&entry->waits, &trace, &sighting))
			lock_catalog_find(catalog, &trace, contention_classes(entry->waits.flags),
					  &sighting, &found);
		entry->lock.stored =
			found.lock && lock_source_has_names(recording_lock_source(recording));
		entry->lock.name =
			found.lock ? found.lock->name : g_intern_static_string(UNKNOWN_NAME);
	}
}

void waited_locks_name(struct waited_locks *locks, GPtrArray *remarks)
{
	GHashTableIter iterator;
	void *recording, *entries;

	g_hash_table_iter_init(&iterator, locks->by_recording);
	while (g_hash_table_iter_next(&iterator, &recording, &entries)) {
		name_entries(recording, entries);
		if (remarks)
			lock_source_caveats(recording_lock_source(recording), remarks);
	}
}
