/* A series of entries, each with its kind and size, so that later versions can add to both. */
#include "symbols/packed.h"
#include "unwind/facts/lock_facts_private.h"

enum entry_kind {
	ENTRY_SITE = 1,
	ENTRY_HOLDS = 2,
	ENTRY_SPAN = 3,
	ENTRY_CAVEAT = 4,
};

enum {
	IDENTITY_PARTIAL = 1 << 0,
};

enum {
	HELD_CERTAIN = 1 << 0,
	HELD_SHARED = 1 << 1,
	HELD_BY_LINK = 1 << 2,
};

#define SITE_IRQ_UNLOCK 1
#define HOLDS_COMPLETE 1
#define SPAN_NAMED 1

#define NAME_MAX_BYTES 512
#define HELD_MAX 48 /* lockdep's limit too */

/* A path's callers repeat, and as distances they repeat byte for byte. */
static void put_path(GString *out, const struct path *path)
{
	uint64_t previous = 0;

	pack_number(out, path->depth);
	for (unsigned int i = path->depth; i--; previous = path->ips[i]) {
		uint64_t distance = path->ips[i] - previous;

		pack_number(out, distance << 1 ^ -(distance >> 63));
	}
}

static unsigned int get_path(struct cursor *cur, uint64_t ips[PATH_DEPTH_MAX])
{
	uint64_t depth = cursor_number(cur), previous = 0;

	if (depth > PATH_DEPTH_MAX) {
		cursor_fail(cur);
		return 0;
	}
	for (unsigned int i = depth; i--; previous = ips[i]) {
		uint64_t folded = cursor_number(cur);

		ips[i] = previous + (folded >> 1 ^ -(folded & 1));
	}
	return depth;
}

static const char *get_text(struct cursor *cur)
{
	const char *text = cursor_string(cur);

	if (strlen(text) > NAME_MAX_BYTES)
		cursor_fail(cur);
	return text;
}

static void put_identity(GString *out, const struct lock_identity *lock)
{
	pack_string(out, lock->name);
	pack_number(out, lock->unnamed);
	pack_number(out, lock->type);
	pack_number(out, lock->partial ? IDENTITY_PARTIAL : 0);
	pack_number(out, lock->address);
	pack_number(out, lock->site);
}

/* A reason or a type of a later version is read as the vaguest of this one. */
static void get_identity(struct cursor *cur, struct lock_identity *ret)
{
	ret->name = get_text(cur);

	uint64_t unnamed = cursor_number(cur), type = cursor_number(cur);

	ret->unnamed = unnamed < LOCK_UNNAMED_REASONS ? unnamed : LOCK_UNNAMED_NO_CODE;
	ret->type = type < LOCK_TYPES ? type : LOCK_TYPE_UNKNOWN;
	ret->partial = cursor_number(cur) & IDENTITY_PARTIAL;
	ret->address = cursor_number(cur);
	ret->site = cursor_number(cur);
}

static void put_site(GString *out, const void *data)
{
	const struct site_entry *entry = data;

	put_path(out, &entry->path);
	put_identity(out, &entry->site.lock);
	pack_number(out, entry->site.via);
	pack_number(out, entry->site.irq_unlock ? SITE_IRQ_UNLOCK : 0);
	pack_number(out, entry->site.to_caller);
}

static void get_site(struct cursor *cur, struct lock_facts *facts)
{
	uint64_t path[PATH_DEPTH_MAX];
	unsigned int depth = get_path(cur, path);
	struct lock_site site = { 0 };

	get_identity(cur, &site.lock);
	site.via = cursor_number(cur);
	if (cursor_left(cur)) {
		site.irq_unlock = cursor_number(cur) & SITE_IRQ_UNLOCK;

		uint64_t to_caller = cursor_number(cur);

		site.to_caller = to_caller <= depth ? to_caller : 0;
	}
	if (!cur->failed)
		lock_facts_add_site(facts, path, depth, &site);
}

static void put_holds(GString *out, const void *data)
{
	const struct holds_entry *entry = data;
	unsigned int count = MIN(entry->holds->count, HELD_MAX);

	pack_number(out,
		    entry->holds->complete && count == entry->holds->count ? HOLDS_COMPLETE : 0);
	pack_number(out, count);
	for (const struct held_lock *held = entry->holds->locks; count--; held++) {
		put_identity(out, &held->lock);
		pack_number(out, (held->certain ? HELD_CERTAIN : 0) |
					 (held->shared ? HELD_SHARED : 0) |
					 (held->by_link ? HELD_BY_LINK : 0));
		pack_number(out, held->frame);
	}
	put_path(out, &entry->path);
}

static void get_holds(struct cursor *cur, struct lock_facts *facts)
{
	struct held_lock locks[HELD_MAX];
	uint64_t path[PATH_DEPTH_MAX], outermost = 0;
	bool complete = cursor_number(cur) & HOLDS_COMPLETE;
	uint64_t count = cursor_number(cur);

	if (count > HELD_MAX) {
		cursor_fail(cur);
		return;
	}
	memset(locks, 0, count * sizeof(*locks));
	for (struct held_lock *held = locks; held < locks + count; held++) {
		get_identity(cur, &held->lock);

		uint64_t flags = cursor_number(cur), frame = cursor_number(cur);

		held->certain = flags & HELD_CERTAIN;
		held->shared = flags & HELD_SHARED;
		held->by_link = flags & HELD_BY_LINK;
		held->frame = frame;
		outermost = MAX(outermost, frame);
	}

	unsigned int depth = get_path(cur, path);

	if (outermost >= depth)
		cursor_fail(cur);
	if (!cur->failed)
		lock_facts_add_holds(facts, path, depth, locks, count, complete);
}

static void put_span(GString *out, const void *data)
{
	const struct lock_span *span = data;

	pack_string(out, span->name ?: "");
	pack_number(out, span->named ? SPAN_NAMED : 0);
	pack_number(out, span->address);
	pack_number(out, span->first_ns);
	pack_number(out, span->last_ns - span->first_ns);
}

static void get_span(struct cursor *cur, struct lock_facts *facts)
{
	const char *name = get_text(cur);
	struct lock_span span = { .name = *name ? name : NULL };

	span.named = cursor_number(cur) & SPAN_NAMED;
	span.address = cursor_number(cur);
	span.first_ns = cursor_number(cur);
	if (__builtin_add_overflow(span.first_ns, cursor_number(cur), &span.last_ns))
		cursor_fail(cur);
	if (!cur->failed)
		lock_facts_add_span(facts, &span);
}

static void put_caveat(GString *out, const void *sentence)
{
	pack_string(out, sentence);
}

static void get_caveat(struct cursor *cur, struct lock_facts *facts)
{
	const char *sentence = get_text(cur);

	if (!cur->failed)
		lock_facts_add_caveat(facts, sentence);
}

static void put_entries(GString *out, enum entry_kind kind, const GPtrArray *entries,
			void (*put)(GString *out, const void *entry))
{
	g_autoptr(GString) fields = g_string_new(NULL);

	for (unsigned int i = 0; i < entries->len; i++) {
		put(g_string_truncate(fields, 0), entries->pdata[i]);
		pack_number(out, kind);
		pack_sized(out, fields);
	}
}

static GBytes *encode(const struct fact_lists *lists)
{
	g_autoptr(GString) out = g_string_new(NULL);

	put_entries(out, ENTRY_CAVEAT, lists->caveats, put_caveat);
	put_entries(out, ENTRY_SITE, lists->sites, put_site);
	put_entries(out, ENTRY_SPAN, lists->spans, put_span);
	put_entries(out, ENTRY_HOLDS, lists->holds, put_holds);
	return out->len ? pack(out) : NULL;
}

GBytes *lock_facts_encode(const struct lock_facts *facts)
{
	return encode(&facts->all);
}

GBytes *lock_facts_encode_news(struct lock_facts *facts)
{
	GBytes *bytes = encode(facts->keeps_news ? &facts->news : &facts->all);

	facts->keeps_news = true;
	g_ptr_array_set_size(facts->news.caveats, 0);
	g_ptr_array_set_size(facts->news.sites, 0);
	g_ptr_array_set_size(facts->news.spans, 0);
	g_ptr_array_set_size(facts->news.holds, 0);
	return bytes;
}

bool lock_facts_decode(struct lock_facts *facts, GBytes *bytes, GError **error)
{
	static void (*const getters[])(struct cursor *, struct lock_facts *) = {
		[ENTRY_SITE] = get_site,
		[ENTRY_HOLDS] = get_holds,
		[ENTRY_SPAN] = get_span,
		[ENTRY_CAVEAT] = get_caveat,
	};
	struct cursor cur;
	g_autoptr(GBytes) body =
		unpack(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &cur, error);

	if (!body)
		return false;
	while (cursor_left(&cur)) {
		uint64_t kind = cursor_number(&cur);
		struct cursor fields = cursor_sized(&cur);

		if (kind < G_N_ELEMENTS(getters) && getters[kind])
			getters[kind](&fields, facts);
		if (fields.failed)
			cursor_fail(&cur);
	}
	return !cur.failed || fail(error, "they are damaged");
}
