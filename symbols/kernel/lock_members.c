/* Names a lock from the structure that declares it. */
#include <inttypes.h>

#include "symbols/kernel/type_layout.h"
#include "symbols/kernel/types_private.h"

#define LOCK_NAME_MAX 200

/* clang-format off */
static const struct {
	const char *name;
	const char *structures[5];
} lock_types[LOCK_TYPES] = {
	[LOCK_TYPE_UNKNOWN] = { "lock" },
	[LOCK_TYPE_SPINLOCK] = { "spinlock", { "spinlock", "raw_spinlock", "qspinlock" } },
	[LOCK_TYPE_RWLOCK] = { "rwlock", { "rwlock_t", "rwlock", "qrwlock" } },
	[LOCK_TYPE_MUTEX] = { "mutex", { "mutex", "ww_mutex" } },
	[LOCK_TYPE_RWSEM] = { "rwsem", { "rw_semaphore" } },
	[LOCK_TYPE_RT_MUTEX] = { "rt_mutex", { "rt_mutex", "rt_mutex_base" } },
	[LOCK_TYPE_SEMAPHORE] = { "semaphore", { "semaphore" } },
	[LOCK_TYPE_PERCPU_RWSEM] = { "percpu_rwsem", { "percpu_rw_semaphore" } },
};

/* Structures that serve whoever embeds them, so that their lock is known by the embedder's name. */
static const char *const containers[] = {
	"wait_queue_head", "__wait_queue_head", "swait_queue_head", "completion", "lockref",
	"seqlock_t", "seqlock", "xarray", "radix_tree_root", "maple_tree", "idr", "ida",
	"sk_buff_head", "socket_lock_t", "percpu_counter", "ratelimit_state", "klist", "ptr_ring",
	"skb_array", "rhashtable", "rhltable", "rcu_sync", "rwbase_rt", "ld_semaphore",
	"local_lock_t", "local_trylock_t", "atomic_notifier_head", "blocking_notifier_head",
	"srcu_notifier_head", "kset", "fprop_local_percpu", "mm_context_t", "lwq", NULL,
};
/* clang-format on */

const char *lock_type_name(enum lock_type type)
{
	return lock_types[type < LOCK_TYPES ? type : LOCK_TYPE_UNKNOWN].name;
}

static enum lock_type lock_type_of(const struct type_part *part)
{
	for (enum lock_type type = 0; *part->name && type < LOCK_TYPES; type++) {
		if (g_strv_contains(lock_types[type].structures, part->name))
			return type;
	}
	return LOCK_TYPE_UNKNOWN;
}

static bool is_container(const struct type_part *part)
{
	return !*part->name || lock_type_of(part) || g_strv_contains(containers, part->name);
}

bool type_is_container(const struct kernel_types *types, type_id type)
{
	struct type_part part = { 0 };

	part.type = type_plain(types, type, &part.name);
	return btf_is_composite(type_get(types, part.type)) && is_container(&part);
}

struct lock_search {
	struct kernel_types *types;
	enum lock_type wanted;
	const char *variable; /* the name of the whole, if it is a variable */
	struct member_lock found;
	bool outermost_only; /* not the spinlock inside a mutex */
	bool several;
};

static struct member_lock name_lock(const struct lock_search *search, const struct type_part *part)
{
	struct member_lock lock = { .type = lock_type_of(part) };
	g_autoptr(GString) name = g_string_new(NULL);
	const char *owner;

	for (; part->outer && (is_container(part) || (part->member && !*part->member));
	     part = part->outer) {
		if (!part->member)
			g_string_prepend(name, "[]");
		else if (*part->member)
			g_string_prepend_c(g_string_prepend(name, part->member), '.');
	}
	owner = part->name;
	if (is_container(part) && search->variable)
		owner = search->variable;
	else if (!name->len)
		return lock;
	else
		lock.partial = is_container(part);
	if (*owner && g_string_prepend(name, owner)->len <= LOCK_NAME_MAX)
		lock.name = g_string_chunk_insert_const(search->types->names, name->str);
	return lock;
}

static bool visit_lock(const struct type_part *part, void *context)
{
	struct lock_search *search = context;
	enum lock_type type = part->offset ? LOCK_TYPE_UNKNOWN : lock_type_of(part);
	struct member_lock lock;

	if (!type || (search->wanted && type != search->wanted))
		return !search->outermost_only || !lock_type_of(part);
	lock = name_lock(search, part);
	search->several |= search->found.type && search->found.name != lock.name;
	search->found = lock;
	return false;
}

static struct member_lock find_lock(struct lock_search search, type_id type, uint64_t offset)
{
	type_walk(search.types, type, offset, visit_lock, &search);
	return search.several ? (struct member_lock){ 0 } : search.found;
}

struct member_lock kernel_types_lock_at(struct kernel_types *types, type_id structure,
					uint64_t offset, enum lock_type lock)
{
	struct lock_search search = { types, lock };
	struct member_lock found = find_lock(search, structure, offset);

	/* Since Linux 6.6 a page table's lock is declared by an overlay of struct page. */
	if (!found.name && structure && structure == kernel_types_struct(types, NULL, "page"))
		return find_lock(search, kernel_types_struct(types, NULL, "ptdesc"), offset);
	return found;
}

const char *kernel_types_per_cpu_lock_name(struct kernel_types *types, uint64_t offset,
					   enum lock_type lock)
{
	struct per_cpu_variable variable;

	if (!kernel_types_per_cpu_at(types, offset, &variable))
		return NULL;
	return find_lock((struct lock_search){ types, lock, variable.name }, variable.type,
			 offset - variable.offset)
		.name;
}

static void add_with_lock(struct kernel_types *types, const GArray *structures, uint64_t offset,
			  enum lock_type lock, GArray *ret)
{
	for (unsigned int i = 0; structures && i < structures->len; i++) {
		type_id id = g_array_index(structures, type_id, i);

		if (find_lock((struct lock_search){ types, lock, .outermost_only = true }, id,
			      offset)
			    .name)
			g_array_append_vals(ret, &(struct type_at){ id, (int64_t)offset }, 1);
	}
}

const GArray *kernel_types_with_lock(struct kernel_types *types, const char *module,
				     uint64_t offset, enum lock_type lock)
{
	g_autofree char *key = g_strdup_printf("%" PRIx64 " %d %s", offset, lock, module ?: "");
	GArray *found = g_hash_table_lookup(types->with_lock, key);

	if (found)
		return found;
	found = g_array_new(false, false, sizeof(struct type_at));
	add_with_lock(types, type_structures(types, NULL), offset, lock, found);
	if (module)
		add_with_lock(types, type_structures(types, module), offset, lock, found);
	g_hash_table_insert(types->with_lock, g_steal_pointer(&key), found);
	return found;
}
