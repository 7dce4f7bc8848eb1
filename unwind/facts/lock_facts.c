#include "unwind/facts/lock_facts_private.h"

#include "symbols/hash.h"

/* These keep a table under 2 MiB in a file, and bound what a file can ask of a reader. */
#define SITES_MAX (32 << 10)
#define HOLDS_MAX (128 << 10)
#define FRAMES_MAX (4 << 20)
#define SPANS_MAX (48 << 10)
#define CAVEATS_MAX 16
/* An address that changes hands more often than this has no name to speak of. */
#define SPANS_PER_ADDRESS 8

static unsigned int path_hash(const void *key)
{
	const struct path *path = key;

	return hash_words(0, path->ips, path->depth) >> 32;
}

static gboolean path_equal(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	return a->depth == b->depth && !memcmp(a->ips, b->ips, a->depth * sizeof(*a->ips));
}

/* g_int64_hash() drops the high half, which would let a file make all its addresses collide. */
static unsigned int address_hash(const void *address)
{
	return hash_words(0, address, 1) >> 32;
}

static void address_entry_destroy(void *data)
{
	struct address_entry *entry = data;

	g_ptr_array_unref(entry->spans);
	g_free(entry);
}

static struct fact_lists lists_create(GDestroyNotify free_span)
{
	return (struct fact_lists){ g_ptr_array_new(), g_ptr_array_new(),
				    g_ptr_array_new_with_free_func(free_span), g_ptr_array_new() };
}

static void lists_clear(struct fact_lists *lists)
{
	g_ptr_array_unref(lists->sites);
	g_ptr_array_unref(lists->holds);
	g_ptr_array_unref(lists->spans);
	g_ptr_array_unref(lists->caveats);
}

struct lock_facts *lock_facts_create(void)
{
	struct lock_facts *facts = g_new0(struct lock_facts, 1);

	facts->sites = g_hash_table_new_full(path_hash, path_equal, g_free, NULL);
	facts->holds = g_hash_table_new_full(path_hash, path_equal, g_free, NULL);
	facts->addresses =
		g_hash_table_new_full(address_hash, g_int64_equal, address_entry_destroy, NULL);
	facts->inner_frames = g_hash_table_new(address_hash, g_int64_equal);
	facts->irq_unlocks = g_hash_table_new(address_hash, g_int64_equal);
	facts->distinct_holds = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						      (GDestroyNotify)g_bytes_unref, NULL);
	facts->strings = g_string_chunk_new(4096);
	facts->all = lists_create(g_free);
	facts->news = lists_create(NULL);
	return facts;
}

void lock_facts_destroy(struct lock_facts *facts)
{
	if (!facts)
		return;
	lists_clear(&facts->news);
	lists_clear(&facts->all);
	g_string_chunk_free(facts->strings);
	g_hash_table_unref(facts->distinct_holds);
	g_hash_table_unref(facts->irq_unlocks);
	g_hash_table_unref(facts->inner_frames);
	g_hash_table_unref(facts->addresses);
	g_hash_table_unref(facts->holds);
	g_hash_table_unref(facts->sites);
	g_free(facts);
}

const struct lock_site *lock_facts_site(const struct lock_facts *facts, const uint64_t *path,
					unsigned int depth)
{
	for (struct path key = { path, MIN(depth, SITE_DEPTH_MAX) }; key.depth; key.depth--) {
		const struct site_entry *entry = g_hash_table_lookup(facts->sites, &key);

		if (entry)
			return &entry->site;
	}
	return NULL;
}

bool lock_facts_is_irq_unlock(const struct lock_facts *facts, uint64_t address)
{
	return g_hash_table_contains(facts->irq_unlocks, &address);
}

bool lock_facts_path_goes_on(const struct lock_facts *facts, uint64_t address)
{
	return g_hash_table_contains(facts->inner_frames, &address);
}

const struct lock_holds *lock_facts_holds(const struct lock_facts *facts, const uint64_t *path,
					  unsigned int depth)
{
	const struct holds_entry *entry =
		g_hash_table_lookup(facts->holds, &(struct path){ path, depth });

	return entry ? entry->holds : NULL;
}

const struct lock_span *lock_facts_span(const struct lock_facts *facts, uint64_t address,
					uint64_t first_ns, uint64_t last_ns)
{
	const struct address_entry *entry = g_hash_table_lookup(facts->addresses, &address);
	const struct lock_span *found = NULL;
	bool has_first = false, has_last = false;

	for (unsigned int i = 0; entry && i < entry->spans->len; i++) {
		const struct lock_span *span = entry->spans->pdata[i];

		if (span->last_ns < first_ns || span->first_ns > last_ns)
			continue;
		if (!span->name || (found && found->name != span->name))
			return NULL;
		found = span;
		has_first |= span->first_ns <= first_ns;
		has_last |= span->last_ns >= last_ns;
	}
	return has_first && has_last ? found : NULL;
}

bool lock_facts_has_sites(const struct lock_facts *facts)
{
	return facts->all.sites->len;
}

bool lock_facts_has_address(const struct lock_facts *facts, uint64_t address)
{
	return g_hash_table_contains(facts->addresses, &address);
}

const GPtrArray *lock_facts_caveats(const struct lock_facts *facts)
{
	return facts->all.caveats;
}

bool lock_facts_is_full(const struct lock_facts *facts)
{
	return facts->full;
}

static const char *intern(struct lock_facts *facts, const char *text)
{
	return text ? g_string_chunk_insert_const(facts->strings, text) : NULL;
}

static void add_news(const struct lock_facts *facts, GPtrArray *news, const void *entry)
{
	if (facts->keeps_news)
		g_ptr_array_add(news, (void *)entry);
}

/* A zeroed entry of @size bytes that begins with a copy of @path. NULL if there is no room. */
static void *add_path(struct lock_facts *facts, GHashTable *table, unsigned int most, size_t size,
		      struct path path)
{
	if (g_hash_table_size(table) >= most || facts->frames + path.depth > FRAMES_MAX) {
		facts->full = true;
		return NULL;
	}

	struct path *entry = g_malloc0(size + path.depth * sizeof(*path.ips));

	entry->ips = memcpy((char *)entry + size, path.ips, path.depth * sizeof(*path.ips));
	entry->depth = path.depth;
	facts->frames += path.depth;
	g_hash_table_add(table, entry);
	return entry;
}

void lock_facts_add_site(struct lock_facts *facts, const uint64_t *path, unsigned int depth,
			 const struct lock_site *site)
{
	struct path key = { path, depth };
	struct site_entry *entry = g_hash_table_lookup(facts->sites, &key);

	if (!depth || depth > SITE_DEPTH_MAX ||
	    (entry && (!entry->site.lock.unnamed || site->lock.unnamed)))
		return;
	if (!entry) {
		entry = add_path(facts, facts->sites, SITES_MAX, sizeof(*entry), key);
		if (!entry)
			return;
		g_ptr_array_add(facts->all.sites, entry);
		for (unsigned int i = 0; i + 1 < depth; i++)
			g_hash_table_add(facts->inner_frames, (void *)&entry->path.ips[i]);
	}
	if (site->irq_unlock)
		g_hash_table_add(facts->irq_unlocks, (void *)entry->path.ips);
	entry->site = *site;
	entry->site.lock.name = intern(facts, site->lock.name);
	add_news(facts, facts->news.sites, entry);
}

/* Chains by the thousand differ only below their holder, and share one result. */
static const struct lock_holds *intern_holds(struct lock_facts *facts,
					     const struct held_lock *locks, unsigned int count,
					     bool complete)
{
	size_t size = sizeof(struct lock_holds) + count * sizeof(*locks);
	struct lock_holds *holds = g_malloc0(size);

	holds->complete = complete;
	holds->count = count;
	for (unsigned int i = 0; i < count; i++) {
		/* Padding that differs costs no more than a second copy. */
		holds->locks[i] = locks[i];
		holds->locks[i].lock.name = intern(facts, locks[i].lock.name);
	}

	g_autoptr(GBytes) bytes = g_bytes_new_take(holds, size);
	GBytes *known = g_hash_table_lookup(facts->distinct_holds, bytes);

	if (known)
		return g_bytes_get_data(known, NULL);
	g_hash_table_add(facts->distinct_holds, g_bytes_ref(bytes));
	return holds;
}

void lock_facts_add_holds(struct lock_facts *facts, const uint64_t *path, unsigned int depth,
			  const struct held_lock *locks, unsigned int count, bool complete)
{
	struct path key = { path, depth };

	if (!depth || depth > PATH_DEPTH_MAX || g_hash_table_contains(facts->holds, &key))
		return;

	struct holds_entry *entry = add_path(facts, facts->holds, HOLDS_MAX, sizeof(*entry), key);

	if (!entry)
		return;
	entry->holds = intern_holds(facts, locks, count, complete);
	g_ptr_array_add(facts->all.holds, entry);
	add_news(facts, facts->news.holds, entry);
}

static void widen(struct lock_facts *facts, struct lock_span *span, const struct lock_span *more)
{
	if (span->first_ns <= more->first_ns && span->last_ns >= more->last_ns)
		return;
	span->first_ns = MIN(span->first_ns, more->first_ns);
	span->last_ns = MAX(span->last_ns, more->last_ns);
	add_news(facts, facts->news.spans, span);
}

static void make_void(struct lock_facts *facts, struct lock_span *span)
{
	if (span->name || span->first_ns || span->last_ns != UINT64_MAX)
		add_news(facts, facts->news.spans, span);
	*span = (struct lock_span){ span->address, 0, UINT64_MAX };
}

/*
 * Spans may come in any order. One that grows over another's time is harmless, since a time that
 * two names claim has none.
 */
void lock_facts_add_span(struct lock_facts *facts, const struct lock_span *span)
{
	struct address_entry *entry = g_hash_table_lookup(facts->addresses, &span->address);
	struct lock_span *last = entry ? entry->spans->pdata[entry->spans->len - 1] : NULL;
	struct lock_span copy = *span;

	copy.name = intern(facts, span->name);
	if (last && last->name == copy.name) {
		widen(facts, last, &copy);
		return;
	}
	facts->full |= facts->all.spans->len >= SPANS_MAX;
	if (facts->all.spans->len >= SPANS_MAX ||
	    (entry && entry->spans->len == SPANS_PER_ADDRESS)) {
		if (last)
			make_void(facts, last);
		return;
	}
	if (!entry) {
		entry = g_new(struct address_entry, 1);
		*entry = (struct address_entry){ span->address, g_ptr_array_sized_new(1) };
		g_hash_table_add(facts->addresses, entry);
	}
	last = g_memdup2(&copy, sizeof(copy));
	g_ptr_array_add(entry->spans, last);
	g_ptr_array_add(facts->all.spans, last);
	add_news(facts, facts->news.spans, last);
}

void lock_facts_add_caveat(struct lock_facts *facts, const char *sentence)
{
	if (facts->all.caveats->len == CAVEATS_MAX)
		return;

	const char *kept = intern(facts, sentence);

	if (g_ptr_array_find(facts->all.caveats, kept, NULL))
		return;
	g_ptr_array_add(facts->all.caveats, (void *)kept);
	add_news(facts, facts->news.caveats, kept);
}
