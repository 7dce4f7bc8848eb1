#include "profiler/model/locks/catalog.h"

#include "profiler/model/word_map.h"

/* A holder takes the name that this share of the waiting at its call site has. */
#define HOLDER_MAJORITY 0.95

/* How good a name is. */
enum rank {
	RANK_NONE,
	RANK_PLACE,   /* "[mutex in pipe_read]" */
	RANK_MEMORY,  /* "[kmalloc-192+0]" */
	RANK_PARTIAL, /* "wait_queue_head.lock" */
	RANK_TYPE,
	RANK_ADDRESS,
};

struct candidate {
	struct named_lock *lock;
	enum rank rank;
};

/* A call that takes or drops a lock, by its address and its own name for the lock. */
struct site {
	struct candidate own;
	const char *why_unnamed;
	bool cut_off; /* it stands for all calls that the chains do not reach */
	/* Its lock time, the part that addresses spoke about, and the part that @leader has. */
	uint64_t period, voted, led;
	struct candidate leader;
};

/* One address. */
struct instance {
	struct candidate by_type; /* the best of its sites' names */
	bool disputed;		  /* two sites have different names of that rank */
	uint64_t first_ns, last_ns;
};

/* One site's samples at one instance, under one name by address. @instance may be NULL. */
struct meeting {
	struct site *site;
	struct instance *instance;
	struct candidate name;
	bool votes; /* its address says something about the site's name */
	uint64_t period, first_ns, last_ns;
};

struct lock_catalog {
	struct lock_source *source;
	struct word_map locks, sites, instances, meetings;
	GPtrArray *all_meetings;
	GArray *found; /* struct held_lock */
	GArray *held;  /* struct holding */
	uint64_t path[CHAIN_MAX];
};

struct lock_catalog *lock_catalog_create(struct lock_source *source)
{
	struct lock_catalog *catalog = g_new0(struct lock_catalog, 1);

	catalog->source = source;
	word_map_init(&catalog->locks);
	word_map_init(&catalog->sites);
	word_map_init(&catalog->instances);
	word_map_init(&catalog->meetings);
	catalog->all_meetings = g_ptr_array_new();
	catalog->found = g_array_new(false, false, sizeof(struct held_lock));
	catalog->held = g_array_new(false, false, sizeof(struct holding));
	return catalog;
}

void lock_catalog_destroy(struct lock_catalog *catalog)
{
	word_map_deinit(&catalog->locks);
	word_map_deinit(&catalog->sites);
	word_map_deinit(&catalog->instances);
	word_map_deinit(&catalog->meetings);
	g_ptr_array_unref(catalog->all_meetings);
	g_array_unref(catalog->found);
	g_array_unref(catalog->held);
	g_free(catalog);
}

/* One description may fit locks of several types, which are then kept apart. */
static struct named_lock *lock_get(struct lock_catalog *catalog, const char *name,
				   enum lock_type type, const char *why_unnamed)
{
	uint64_t variant = why_unnamed ? 1 + type : 0;
	struct named_lock **lock =
		word_map_get(&catalog->locks, (uintptr_t)name, variant, sizeof(void *));

	if (!*lock) {
		const char *interned = g_intern_string(name);

		if (interned != name) {
			*lock = lock_get(catalog, interned, type, why_unnamed);
		} else {
			*lock = word_map_alloc(&catalog->locks, sizeof(**lock));
			**lock = (struct named_lock){ name, why_unnamed };
		}
	}
	(*lock)->type = (*lock)->type ?: type;
	return *lock;
}

static struct site *site_of_identity(struct lock_catalog *catalog, const struct lock_identity *lock)
{
	struct site *site =
		word_map_get(&catalog->sites, lock->site, (uintptr_t)lock->name, sizeof(*site));

	if (!site->own.lock) {
		site->why_unnamed = lock->unnamed ? lock_unnamed_reason(lock->unnamed) : NULL;
		site->own.lock = lock_get(catalog, lock->name, lock->type, site->why_unnamed);
		site->own.rank = lock->unnamed	 ? RANK_PLACE
				 : lock->partial ? RANK_PARTIAL
						 : RANK_TYPE;
	}
	return site;
}

/* @parent is NULL if it was cut off. */
static struct site *site_without_code(struct lock_catalog *catalog, const struct frame *entry,
				      const struct frame *parent)
{
	struct site *site = word_map_get(&catalog->sites, (uintptr_t)parent,
					 (uintptr_t)entry->symbol, sizeof(*site));

	if (site->own.lock)
		return site;

	enum lock_type type = entry->kernel ? lock_type_of_function(entry->symbol) : 0;
	g_autofree char *name =
		parent ? g_strdup_printf("[%s in %s]", lock_type_name(type), parent->symbol)
		       : g_strdup_printf("[%s, caller cut off]", lock_type_name(type));

	site->why_unnamed = !parent	     ? "its caller was cut off"
			    : !entry->kernel ? "it is not the kernel's"
					     : "its caller's code is not at hand";
	site->own.lock = lock_get(catalog, g_intern_string(name), type, site->why_unnamed);
	site->own.rank = RANK_PLACE;
	site->cut_off = !parent;
	return site;
}

/* The chain as it was recorded. @parent is an index in the trace. */
static struct kernel_chain kernel_chain(struct lock_catalog *catalog, const struct trace *trace,
					unsigned int parent)
{
	unsigned int depth = trace->kernel_depth - trace->added;

	for (unsigned int i = 0; i < depth; i++)
		catalog->path[i] = trace->uncut[trace->added + i]->address;
	return (struct kernel_chain){ catalog->path, depth, parent - MIN(parent, trace->added) };
}

static struct site *site_of_part(struct lock_catalog *catalog, const struct trace *trace,
				 const struct lock_part *part)
{
	const struct frame *entry = trace->uncut[part->outer];
	struct kernel_chain chain = kernel_chain(catalog, trace, part->length);
	struct lock_identity lock;

	if (chain.parent < chain.depth && lock_source_site(catalog->source, &chain, &lock))
		return site_of_identity(catalog, &lock);
	return site_without_code(catalog, entry, part->cut_off ? NULL : trace->uncut[part->length]);
}

static struct lock_role role_at(const void *frames, unsigned int index)
{
	return ((const struct frame *const *)frames)[index]->role;
}

static struct lock_part kernel_part(const struct trace *trace, unsigned int classes)
{
	struct lock_chain chain = { trace->kernel_depth, trace->kernel_depth, role_at,
				    trace->uncut };

	return lock_part_find(&chain, classes);
}

/* A wrapper may take several locks, so a lock is named from below it where it can be. */
static struct lock_part naming_part(const struct trace *trace, unsigned int classes)
{
	struct lock_part whole = kernel_part(trace, classes & LOCK_KERNEL_CLASSES);

	if (!whole.length)
		return whole;

	struct lock_part below = kernel_part(trace, classes & LOCK_KERNEL_CLASSES & ~LOCK_WRAPPER);

	return below.length ? below : whole;
}

static struct candidate better(struct candidate first, struct candidate second)
{
	return second.rank > first.rank ? second : first;
}

/* @sighting is NULL where the address is not this site's lock's. */
static struct meeting *meeting_get(struct lock_catalog *catalog, struct site *site,
				   const struct lock_sighting *sighting)
{
	const struct lock_span *span = NULL;
	struct instance *instance = NULL;

	if (sighting && sighting->address) {
		span = lock_facts_span(lock_source_facts(catalog->source), sighting->address,
				       sighting->first_ns, sighting->last_ns);
		instance =
			word_map_get(&catalog->instances, sighting->address, 0, sizeof(*instance));
	}

	struct meeting *meeting =
		word_map_get(&catalog->meetings, (uintptr_t)site,
			     (uintptr_t)span ?: (uintptr_t)instance, sizeof(*meeting));

	if (meeting->site)
		return meeting;
	*meeting = (struct meeting){ site, instance, site->own, .first_ns = UINT64_MAX };
	if (span && (span->named || site->why_unnamed)) {
		meeting->name.lock = lock_get(catalog, span->name, site->own.lock->type,
					      span->named ? NULL : site->why_unnamed);
		meeting->name.rank = span->named ? RANK_ADDRESS : RANK_MEMORY;
	}
	meeting->votes = span || (instance && site->own.rank == RANK_TYPE);
	g_ptr_array_add(catalog->all_meetings, meeting);
	return meeting;
}

void lock_catalog_learn(struct lock_catalog *catalog, const struct trace *trace,
			const struct lock_sighting *sighting, uint64_t period)
{
	struct lock_part part = naming_part(trace, LOCK_KERNEL_CLASSES);

	if (!part.length)
		return;

	struct meeting *meeting =
		meeting_get(catalog, site_of_part(catalog, trace, &part), sighting);

	meeting->period += period;
	meeting->first_ns = MIN(meeting->first_ns, sighting->first_ns);
	meeting->last_ns = MAX(meeting->last_ns, sighting->last_ns);
}

static void offer_to_instance(struct meeting *meeting)
{
	struct instance *instance = meeting->instance;
	struct candidate own = meeting->site->own;

	if (!instance || own.rank < MAX(instance->by_type.rank, RANK_PARTIAL))
		return;
	if (own.rank > instance->by_type.rank)
		*instance = (struct instance){ own, .first_ns = UINT64_MAX };
	instance->disputed |= own.lock != instance->by_type.lock;
	instance->first_ns = MIN(instance->first_ns, meeting->first_ns);
	instance->last_ns = MAX(instance->last_ns, meeting->last_ns);
}

/* Memory is reused, so a name passes only between samples of the same time and type of lock. */
static void take_from_instance(struct meeting *meeting)
{
	const struct instance *instance = meeting->instance;

	if (instance && !instance->disputed && instance->by_type.rank > meeting->name.rank &&
	    instance->by_type.lock->type == meeting->site->own.lock->type &&
	    meeting->first_ns <= instance->last_ns && instance->first_ns <= meeting->last_ns) {
		meeting->name = instance->by_type;
		meeting->votes = true;
	}
}

/* Boyer and Moore's vote, which finds a majority if there is one. @led is its lead meanwhile. */
static void vote(struct meeting *meeting)
{
	struct site *site = meeting->site;

	site->period += meeting->period;
	if (!meeting->votes)
		return;
	site->voted += meeting->period;
	if (meeting->name.lock == site->leader.lock) {
		site->led += meeting->period;
	} else if (meeting->period <= site->led) {
		site->led -= meeting->period;
	} else {
		site->leader = meeting->name;
		site->led = meeting->period - site->led;
	}
}

static void start_recount(struct meeting *meeting)
{
	meeting->site->led = 0;
}

static void recount(struct meeting *meeting)
{
	if (meeting->votes && meeting->name.lock == meeting->site->leader.lock)
		meeting->site->led += meeting->period;
}

/* Samples whose address says nothing follow the others, if those are most and all agree. */
static void take_from_site(struct meeting *meeting)
{
	const struct site *site = meeting->site;

	if (!meeting->votes && !site->cut_off && site->led == site->voted &&
	    site->voted > site->period / 2)
		meeting->name = better(meeting->name, site->leader);
	meeting->name.lock->period += meeting->period;
}

void lock_catalog_settle(struct lock_catalog *catalog)
{
	static void (*const steps[])(struct meeting *) = {
		offer_to_instance, take_from_instance, vote, start_recount, recount, take_from_site,
	};

	for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
		for (unsigned int i = 0; i < catalog->all_meetings->len; i++)
			steps[step](catalog->all_meetings->pdata[i]);
	}
}

/* The address is that of the lock that all classes find: a mutex, not the spinlock inside it. */
void lock_catalog_find(struct lock_catalog *catalog, const struct trace *trace,
		       unsigned int classes, const struct lock_sighting *sighting,
		       struct trace_locks *ret)
{
	*ret = (struct trace_locks){ 0 };
	if (!trace->lock.length)
		return;

	struct lock_part part = naming_part(trace, classes);
	bool addressed =
		part.length && part.length == naming_part(trace, LOCK_KERNEL_CLASSES).length;

	if (!part.length || trace->lock.length > trace->kernel_depth)
		part = trace->lock;

	struct site *site = site_of_part(catalog, trace, &part);

	addressed &= part.length <= trace->kernel_depth;
	ret->lock = meeting_get(catalog, site, addressed ? sighting : NULL)->name.lock;
	ret->instance = addressed ? sighting->address : 0;
	ret->why_unnamed = ret->lock->why_unnamed ? site->why_unnamed : NULL;
}

static const struct named_lock *held_lock_name(struct lock_catalog *catalog,
					       const struct held_lock *held)
{
	const struct site *site = site_of_identity(catalog, &held->lock);

	if (site->voted && site->led >= HOLDER_MAJORITY * site->voted)
		return better(site->own, site->leader).lock;
	return site->own.lock;
}

/* Keeps the order of struct trace_locks, and of two holders of one name the surer, inner one. */
static void add_holding(GArray *held, const struct holding *new)
{
	struct holding *all = (struct holding *)held->data;
	unsigned int at = 0;

	for (unsigned int i = 0; i < held->len; i++) {
		if (all[i].lock == new->lock) {
			if (new->certain && !all[i].certain)
				all[i] = *new;
			return;
		}
		at += all[i].lock->period >= new->lock->period;
	}
	g_array_insert_vals(held, at, new, 1);
}

void lock_catalog_find_held(struct lock_catalog *catalog, const struct trace *trace,
			    struct trace_locks *ret)
{
	if (!trace->kernel_depth || !lock_source_has_holders(catalog->source))
		return;

	struct kernel_chain chain = kernel_chain(catalog, trace, 0);

	ret->may_hold_more = !lock_source_held(catalog->source, &chain, catalog->found);
	g_array_set_size(catalog->held, 0);
	for (unsigned int i = 0; i < catalog->found->len; i++) {
		const struct held_lock *held = &g_array_index(catalog->found, struct held_lock, i);
		unsigned int index = trace->added + held->frame;

		if (held->frame < chain.depth)
			add_holding(catalog->held,
				    &(struct holding){ held_lock_name(catalog, held),
						       trace->uncut[index], index, held->certain,
						       held->shared });
	}
	ret->held = (struct holding *)catalog->held->data;
	ret->held_count = catalog->held->len;
}

const char *trace_locks_holder(const struct trace_locks *locks)
{
	if (!locks->held_count)
		return g_intern_static_string(NO_HOLDER_NAME);
	if (locks->held->certain)
		return locks->held->holder->symbol;

	g_autofree char *doubtful = g_strconcat(locks->held->holder->symbol, " (may hold)", NULL);

	return g_intern_string(doubtful);
}
