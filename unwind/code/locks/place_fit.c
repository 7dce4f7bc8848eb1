/* Finds the one structure that fits all that a function does around a lock. */
#include <string.h>

#include "unwind/code/locks/place_uses.h"

#define TOUCHES_MAX 256
#define NEIGHBOURS 40 /* functions to each side, which come from the same file or the next */
#define NEIGHBOUR_GAP_MAX 64
#define EVIDENCE_MIN 2 /* members that the code uses besides the lock */
#define FEW_EMBEDDERS 128
#define WORD_LENGTH_MIN 3

/* One load or store, at an offset from the lock. */
struct touch {
	int64_t offset;
	unsigned int width;
	bool followed; /* what it loads is used as an address */
};

static bool is_followed(const struct function_flow *flow, struct value datum)
{
	for (unsigned int i = 0; i < flow->accesses->len; i++) {
		if (g_array_index(flow->accesses, struct access, i).address.origin == datum.origin)
			return true;
	}
	return false;
}

static GArray *find_touches(const struct uses *uses)
{
	const struct function_flow *flow = uses->scope->flow;
	GArray *touches = g_array_new(false, false, sizeof(struct touch));

	for (unsigned int i = 0; i < flow->accesses->len && touches->len < TOUCHES_MAX; i++) {
		const struct access *access = &g_array_index(flow->accesses, struct access, i);
		struct touch touch = { .width = access->width };

		if (!uses_distance(uses, access->address, &touch.offset))
			continue;
		touch.followed =
			!access->store && touch.width == 8 && is_followed(flow, access->datum);
		g_array_append_val(touches, touch);
	}
	return touches;
}

static unsigned int count_members(const struct uses *uses, const GArray *touches)
{
	g_autoptr(GHashTable) offsets = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned int i = 0; i < touches->len; i++)
		g_hash_table_add(offsets, &g_array_index(touches, struct touch, i).offset);
	for (unsigned int i = 0; i < uses->count; i++)
		g_hash_table_add(offsets, (void *)&uses->all[i].offset);
	g_hash_table_remove(offsets, &(int64_t){ 0 });
	return g_hash_table_size(offsets);
}

static bool fits(const struct uses *uses, const GArray *touches, struct type_at lock)
{
	type_id type = lock.type;
	const struct inquiry *inquiry = uses->inquiry;
	uint32_t size = kernel_types_size(uses->types, type);

	if (inquiry->size_max &&
	    (size > inquiry->size_max ||
	     (size <= inquiry->size_above && !type_holds(uses->types, type, inquiry->size_above))))
		return false;
	for (unsigned int i = 0; i < uses->count; i++) {
		if (!type_embeds(uses->types, type, lock.offset + uses->all[i].offset,
				 uses->all[i].type))
			return false;
	}
	for (unsigned int i = 0; i < touches->len; i++) {
		const struct touch *touch = &g_array_index(touches, struct touch, i);

		if (!type_allows_access(uses->types, type, lock.offset + touch->offset,
					touch->width) ||
		    (touch->followed &&
		     !type_pointer_at(uses->types, type, lock.offset + touch->offset).count))
			return false;
	}
	return true;
}

static bool declares(struct program *program, const struct function *function, type_id type)
{
	for (unsigned int i = 0; i < program->convention->argument_count; i++) {
		if (place_of_pointer(program->code.types, argument_type(program, function, i), 0)
			    .type == type)
			return true;
	}
	return place_of_pointer(program->code.types, result_type(program, function), 0).type ==
	       type;
}

static const struct function *next_function(struct program *program,
					    const struct function *function, bool upwards)
{
	for (unsigned int gap = 0; gap < NEIGHBOUR_GAP_MAX; gap++) {
		const struct function *next =
			program_function(program, upwards ? function->symbol.end + gap
							  : function->symbol.start - 1 - gap);

		if (next)
			return next->module == function->module ? next : NULL;
	}
	return NULL;
}

/* Whether a function near @function takes or returns a pointer to @type. */
static bool is_declared_nearby(struct program *program, const struct function *function,
			       type_id type)
{
	for (unsigned int upwards = 0; upwards < 2; upwards++) {
		const struct function *next = function;

		for (unsigned int i = 0;
		     i < NEIGHBOURS && (next = next_function(program, next, upwards)); i++) {
			if (declares(program, next, type))
				return true;
		}
	}
	return false;
}

/* Whether @function is named after the structure, as pipe_read() is after pipe_inode_info. */
static bool is_namesake(const char *function, const char *structure)
{
	size_t length = strcspn(structure, "_");

	for (const char *word = function; *word && length >= WORD_LENGTH_MIN;
	     word += strspn(word, "_.")) {
		size_t own = strcspn(word, "_.");

		if (own == length && !strncmp(word, structure, length))
			return true;
		word += own;
	}
	return false;
}

/* What is looked for, if it is there: the lock by its name, or else a pointer by its type. */
static uintptr_t sought_at(const struct inquiry *inquiry, const struct type_at *at)
{
	struct kernel_types *types = inquiry->program->code.types;
	struct pointer_member pointer;

	if (!inquiry->load_depth)
		return (uintptr_t)kernel_types_lock_name(types, at->type, at->offset,
							 inquiry->lock);
	pointer = type_pointer_at(types, at->type, at->offset);
	return pointer.count ? 1 + (uintptr_t)(pointer.count == 1 ? pointer.targets[0] : 0) : 0;
}

/* Structures that embed one another give the same answer, and count as one. */
static const struct type_at *only_one(const struct inquiry *inquiry, const GArray *fitting,
				      const char *namesake)
{
	struct kernel_types *types = inquiry->program->code.types;
	const struct type_at *found = NULL;
	uintptr_t answer = 0;

	for (unsigned int i = 0; i < fitting->len; i++) {
		const struct type_at *lock = &g_array_index(fitting, struct type_at, i);
		uintptr_t own = sought_at(inquiry, lock);

		if (namesake && !is_namesake(namesake, type_name(types, lock->type)))
			continue;
		if (answer && answer != own)
			return NULL;
		answer = own;
		found = found ?: lock;
	}
	return found;
}

/* How much is known before the code is looked at. */
enum certainty {
	ANY_STRUCTURE,
	SIZE_KNOWN,
	ONE_OF_FEW, /* it embeds a structure that few do */
};

/* Each candidate says where the lock is in it. */
static struct place choose(struct inquiry *inquiry, const struct scope *scope, struct value lock,
			   const GArray *candidates, enum certainty certainty)
{
	struct uses uses = { inquiry, scope, inquiry->program->code.types, lock };
	g_autoptr(GArray) fitting = g_array_new(false, false, sizeof(struct type_at));
	g_autoptr(GArray) touches = find_touches(&uses);
	const struct type_at *found;
	unsigned int evidence;

	uses_find(&uses);
	evidence = count_members(&uses, touches);
	for (unsigned int i = 0; (certainty || evidence >= EVIDENCE_MIN) && i < candidates->len;
	     i++) {
		if (fits(&uses, touches, g_array_index(candidates, struct type_at, i)))
			g_array_append_val(fitting, g_array_index(candidates, struct type_at, i));
	}
	found = only_one(inquiry, fitting, NULL);
	/* Either sign alone picks a wrong structure now and then. */
	if (!found && (certainty == ONE_OF_FEW || evidence >= EVIDENCE_MIN)) {
		found = only_one(inquiry, fitting, scope->function->symbol.name);
		if (found && certainty != ONE_OF_FEW &&
		    !is_declared_nearby(inquiry->program, scope->function, found->type))
			found = NULL;
	}
	return found ? (struct place){ PLACE_KNOWN, found->type, found->offset }
		     : (struct place){ 0 };
}

static bool may_fit(struct inquiry *inquiry)
{
	if (!inquiry->lock || inquiry->fits_left <= 0)
		return false;
	inquiry->fits_left--;
	return true;
}

struct place place_by_fit(struct inquiry *inquiry, const struct scope *scope, struct value lock,
			  int64_t offset)
{
	if (offset < 0 || offset >= OBJECT_SIZE_MAX || !may_fit(inquiry))
		return (struct place){ 0 };
	return choose(inquiry, scope, lock,
		      kernel_types_with_lock(inquiry->program->code.types, scope->function->module,
					     offset, inquiry->lock),
		      inquiry->size_max ? SIZE_KNOWN : ANY_STRUCTURE);
}

struct place place_by_embedder(struct inquiry *inquiry, const struct scope *scope,
			       struct value lock, struct place part)
{
	struct kernel_types *types = inquiry->program->code.types;
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct type_at));
	g_autoptr(GArray) embedders = NULL;

	if (part.indexed || part.offset <= -OBJECT_SIZE_MAX || part.offset >= OBJECT_SIZE_MAX ||
	    !may_fit(inquiry))
		return (struct place){ 0 };
	embedders = type_embedders(types, scope->function->module, part.type);
	if (inquiry->load_depth && embedders->len > FEW_EMBEDDERS)
		return (struct place){ 0 };
	for (unsigned int i = 0; i < embedders->len; i++) {
		struct type_at whole = g_array_index(embedders, struct type_at, i);

		whole.offset += part.offset;
		if (sought_at(inquiry, &whole))
			g_array_append_val(candidates, whole);
	}
	return choose(inquiry, scope, lock, candidates,
		      embedders->len <= FEW_EMBEDDERS ? ONE_OF_FEW : ANY_STRUCTURE);
}
