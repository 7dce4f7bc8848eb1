#include "symbols/kernel/type_layout.h"

#include "symbols/kernel/types_private.h"

#define WALK_STEPS_MAX 8192
#define MEMBERS_MAX (1 << 21)
#define EMBEDDERS_MAX 512

struct walk {
	const struct kernel_types *types;
	bool (*visit)(const struct type_part *part, void *context);
	void *context;
	unsigned int steps;
};

static bool ends_in_flexible_array(const struct kernel_types *types, type_id id)
{
	for (unsigned int depth = 0; depth < TYPE_DEPTH_MAX; depth++) {
		const struct btf_type *type = type_get(types, id = type_plain(types, id, NULL));

		if (btf_is_array(type))
			return !btf_array(type)->nelems;
		if (!btf_is_struct(type) || !btf_vlen(type))
			break;
		id = type_referred(types, id, btf_members(type)[btf_vlen(type) - 1].type);
	}
	return false;
}

bool type_holds(const struct kernel_types *types, type_id type, int64_t offset)
{
	return offset >= 0 && offset <= INT32_MAX &&
	       (offset < kernel_types_size(types, type) || ends_in_flexible_array(types, type));
}

const char *type_name(const struct kernel_types *types, type_id type)
{
	const char *name;

	type_plain(types, type, &name);
	return name;
}

bool type_is_aggregate_or_pointer(const struct kernel_types *types, type_id type)
{
	const struct btf_type *plain = type_get(types, type_plain(types, type, NULL));

	return btf_is_composite(plain) || btf_is_ptr(plain);
}

static void walk_part(struct walk *walk, struct type_part part, unsigned int depth);

static void walk_members(struct walk *walk, const struct type_part *part, unsigned int depth)
{
	const struct btf_type *type = type_get(walk->types, part->type);
	unsigned int count = btf_vlen(type);

	for (unsigned int i = 0; i < count && ++walk->steps < WALK_STEPS_MAX; i++) {
		const struct btf_member *member = &btf_members(type)[i];
		uint32_t bits = btf_member_bitfield_size(type, i);
		uint32_t first_bit = btf_member_bit_offset(type, i);
		int64_t offset = part->offset - first_bit / 8;
		type_id id;

		if (offset < 0)
			break;
		/* Most members end before the next one starts. */
		if (btf_is_struct(type) && i + 1 < count &&
		    btf_member_bit_offset(type, i + 1) / 8 <= part->offset)
			continue;
		id = type_referred(walk->types, part->type, member->type);
		if (bits || offset < kernel_types_size(walk->types, id) ||
		    (i + 1 == count && type_holds(walk->types, id, offset)))
			walk_part(walk,
				  (struct type_part){ id,
						      .member = type_string(walk->types, part->type,
									    member->name_off),
						      .offset = bits ? 0 : offset, .outer = part },
				  depth + 1);
	}
}

static void walk_part(struct walk *walk, struct type_part part, unsigned int depth)
{
	const struct btf_type *type;

	part.type = type_plain(walk->types, part.type, &part.name);
	type = type_get(walk->types, part.type);
	if (depth == TYPE_DEPTH_MAX || !walk->visit(&part, walk->context))
		return;
	if (btf_is_composite(type)) {
		walk_members(walk, &part, depth);
	} else if (btf_is_array(type)) {
		type_id element = type_referred(walk->types, part.type, btf_array(type)->type);
		uint32_t size = kernel_types_size(walk->types, element);

		if (size)
			walk_part(walk,
				  (struct type_part){ element, .offset = part.offset % size,
						      .outer = &part },
				  depth + 1);
	}
}

void type_walk(const struct kernel_types *types, type_id type, int64_t offset,
	       bool (*visit)(const struct type_part *part, void *context), void *context)
{
	if (type_holds(types, type, offset))
		walk_part(&(struct walk){ types, visit, context },
			  (struct type_part){ type, .offset = offset }, 0);
}

struct embedding {
	const struct kernel_types *types;
	type_id inner;
	const char *name;
	bool found;
};

/* BTF has a few structures twice, where deduplication failed. */
static bool visit_embedding(const struct type_part *part, void *context)
{
	struct embedding *search = context;

	if (!part->offset)
		search->found |= part->type == search->inner ||
				 (*search->name && g_str_equal(part->name, search->name));
	return !search->found;
}

bool type_embeds(const struct kernel_types *types, type_id outer, int64_t offset, type_id inner)
{
	struct embedding search = { types };

	search.inner = type_plain(types, inner, &search.name);
	type_walk(types, outer, offset, visit_embedding, &search);
	return search.found;
}

static void index_members(const struct kernel_types *types, GHashTable *index, struct type_at whole,
			  type_id id, unsigned int depth, unsigned int *budget)
{
	const struct btf_type *type = type_get(types, id);

	for (unsigned int i = 0; i < btf_vlen(type) && depth < TYPE_DEPTH_MAX && *budget; i++) {
		type_id member = type_plain(
			types, type_referred(types, id, btf_members(type)[i].type), NULL);
		struct type_at at = { whole.type,
				      whole.offset + btf_member_bit_offset(type, i) / 8 };
		GArray *list;

		--*budget;
		if (!btf_is_composite(type_get(types, member)))
			continue;
		if (!*type_name(types, member)) {
			index_members(types, index, at, member, depth + 1, budget);
			continue;
		}
		list = g_hash_table_lookup(index, GUINT_TO_POINTER(member));
		if (!list)
			g_hash_table_insert(index, GUINT_TO_POINTER(member),
					    list = g_array_new(false, false, sizeof(at)));
		g_array_append_val(list, at);
	}
}

static const GArray *direct_embedders(struct kernel_types *types, const char *module, type_id type)
{
	GHashTable *index = g_hash_table_lookup(types->embedders, module ?: "");
	const GArray *structures = index ? NULL : type_structures(types, module);
	unsigned int budget = MEMBERS_MAX;

	if (!index) {
		index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
		g_hash_table_insert(types->embedders, g_strdup(module ?: ""), index);
	}
	for (unsigned int i = 0; structures && i < structures->len; i++) {
		type_id id = g_array_index(structures, type_id, i);

		index_members(types, index, (struct type_at){ id }, id, 0, &budget);
	}
	return g_hash_table_lookup(index, GUINT_TO_POINTER(type));
}

static void add_embedders(const GArray *direct, int64_t offset, GArray *ret)
{
	for (unsigned int i = 0; direct && i < direct->len; i++) {
		struct type_at at = g_array_index(direct, struct type_at, i);

		at.offset += offset;
		g_array_append_val(ret, at);
	}
}

GArray *type_embedders(struct kernel_types *types, const char *module, type_id type)
{
	GArray *all = g_array_new(false, false, sizeof(struct type_at));
	struct type_at part = { type };

	/* What half of the kernel embeds, as it does a list_head, is followed one level only. */
	for (unsigned int next = 0;; part = g_array_index(all, struct type_at, next++)) {
		add_embedders(direct_embedders(types, NULL, part.type), part.offset, all);
		if (module)
			add_embedders(direct_embedders(types, module, part.type), part.offset, all);
		if (next == all->len || all->len > EMBEDDERS_MAX)
			return all;
	}
}

struct access_check {
	const struct kernel_types *types;
	unsigned int width;
	bool allowed;
};

/* Compilers merge accesses to neighbouring members, and test flags through a single byte. */
static bool visit_access(const struct type_part *part, void *context)
{
	struct access_check *check = context;
	const struct btf_type *type = type_get(check->types, part->type);

	if (btf_is_ptr(type))
		check->allowed |= !part->offset && check->width != 2 && check->width != 4;
	else if (!btf_is_composite(type) && !btf_is_array(type))
		check->allowed |=
			!part->offset ||
			part->offset + check->width <= kernel_types_size(check->types, part->type);
	return !check->allowed;
}

bool type_allows_access(const struct kernel_types *types, type_id type, int64_t offset,
			unsigned int width)
{
	struct access_check check = { types, width };

	type_walk(types, type, offset, visit_access, &check);
	return check.allowed;
}

struct pointer_search {
	struct kernel_types *types;
	struct pointer_member found;
};

static void name_pointer(struct pointer_member *pointer, const struct type_part *part)
{
	for (; part->outer && !pointer->structure; part = part->outer) {
		if (!pointer->member && part->member && *part->member)
			pointer->member = part->member;
		if (pointer->member && *part->outer->name)
			pointer->structure = part->outer->name;
	}
}

static bool visit_pointer(const struct type_part *part, void *context)
{
	struct pointer_search *search = context;
	struct pointer_member *found = &search->found;
	type_id target;

	if (part->offset || !kernel_types_pointer(search->types, part->type, &target))
		return true;
	for (unsigned int i = 0; i < MIN(found->count, POINTER_TARGETS_MAX); i++) {
		if (found->targets[i] == target)
			return false;
	}
	for (const struct type_part *outer = part; outer->outer; outer = outer->outer)
		found->in_array |= !outer->member;
	if (!found->count)
		name_pointer(found, part);
	if (found->count < POINTER_TARGETS_MAX)
		found->targets[found->count] = target;
	found->count++;
	return false;
}

struct pointer_member type_pointer_at(struct kernel_types *types, type_id type, int64_t offset)
{
	struct pointer_search search = { types };

	type_walk(types, type, offset, visit_pointer, &search);
	return search.found;
}
