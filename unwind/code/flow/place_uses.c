/* Gives a type to a pointer that has none, by what the same function does with it. */
#include "unwind/code/flow/place.h"

#define USES_MAX 64
#define OBJECT_SIZE_MAX (1 << 20)
#define NEIGHBOURS                                                                    \
	40 /* functions to each side, which come from the same file or its neighbours \
	    */
#define NEIGHBOUR_GAP_MAX 64
#define FIT_ACCESSES_MIN 3

/* Something of @type lies at @offset from the value that is asked about. */
struct use {
	int64_t offset;
	type_id type;
};

struct uses {
	struct inquiry *inquiry;
	const struct scope *scope;
	struct kernel_types *types;
	struct value value;
	unsigned int count;
	struct use all[USES_MAX];
};

/* Whether @other points into the same object, and how far after the value. */
static bool distance_to(const struct uses *uses, struct value other, int64_t *ret)
{
	other = value_plain(uses->scope->flow, other);
	*ret = (int64_t)(other.offset - uses->value.offset);
	other.offset = uses->value.offset;
	return other.width == 8 && *ret > -OBJECT_SIZE_MAX && *ret < OBJECT_SIZE_MAX &&
	       value_alike(uses->scope->flow->origins, other, uses->value);
}

/* A pointer to a number says little: it is as often a cast as a member. */
static void add_use(struct uses *uses, int64_t offset, type_id target)
{
	for (unsigned int i = 0; i < uses->count; i++) {
		if (uses->all[i].offset == offset && uses->all[i].type == target)
			return;
	}
	if (uses->count < USES_MAX && type_is_aggregate_or_pointer(uses->types, target))
		uses->all[uses->count++] = (struct use){ offset, target };
}

static void add_calls(struct uses *uses)
{
	const struct function_flow *flow = uses->scope->flow;
	struct program *program = uses->inquiry->program;
	int64_t offset;

	for (unsigned int i = 0; i < flow->calls->len; i++) {
		const struct call *call = flow_call(flow, i);

		for (unsigned int n = 0; call->callee && n < program->convention->argument_count;
		     n++) {
			if (distance_to(uses, call->arguments[n], &offset))
				add_use(uses, offset,
					place_of_pointer(uses->types,
							 argument_type(program, call->callee, n), 0)
						.type);
		}
	}
	if (flow->result.width && distance_to(uses, flow->result, &offset))
		add_use(uses, offset,
			place_of_pointer(uses->types, result_type(program, flow->function), 0)
				.type);
}

static void add_stores(struct uses *uses)
{
	const GArray *accesses = uses->scope->flow->accesses;
	struct inquiry *inquiry = uses->inquiry;
	bool wants_caller = inquiry->wants_caller;

	inquiry->declared_only = true;
	for (unsigned int i = 0; i < accesses->len; i++) {
		const struct access *access = &g_array_index(accesses, struct access, i);
		struct pointer_member pointer;
		struct place place;
		int64_t offset;

		if (!access->store || access->width != 8 ||
		    !distance_to(uses, access->datum, &offset))
			continue;
		place = place_of(inquiry, uses->scope, access->address);
		pointer =
			type_pointer_at(uses->types, place.indexed ? 0 : place.type, place.offset);
		if (pointer.count == 1)
			add_use(uses, offset, pointer.targets[0]);
	}
	inquiry->declared_only = false;
	inquiry->wants_caller = wants_caller;
}

static void find_uses(struct uses *uses)
{
	const struct function_flow *flow = uses->scope->flow;

	if (uses->value.origin == ORIGIN_NONE || uses->value.origin == ORIGIN_UNKNOWN)
		return;
	uses->inquiry->steps_left -= (int)(flow->calls->len + flow->accesses->len) / 32;
	add_calls(uses);
	add_stores(uses);
}

struct place place_by_uses(struct inquiry *inquiry, const struct scope *scope, struct value value)
{
	struct uses uses = { inquiry, scope, inquiry->program->code.types, value };
	const struct use *whole = NULL;

	find_uses(&uses);
	for (const struct use *use = uses.all; use < uses.all + uses.count; use++) {
		if (use->offset <= 0 && -use->offset < kernel_types_size(uses.types, use->type) &&
		    (!whole ||
		     type_embeds(uses.types, use->type, whole->offset - use->offset, whole->type)))
			whole = use;
	}
	if (!whole)
		return (struct place){ 0 };
	/* One void pointer can be different things on different paths, and so can a stack slot. */
	for (const struct use *use = uses.all; use < uses.all + uses.count; use++) {
		int64_t offset = use->offset - whole->offset;

		if (offset >= 0 && offset < kernel_types_size(uses.types, whole->type) &&
		    !type_embeds(uses.types, whole->type, offset, use->type))
			return (struct place){ 0 };
	}
	return (struct place){ PLACE_KNOWN, whole->type, -whole->offset };
}

/* One load or store, at an offset from the start of the object. */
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

	for (unsigned int i = 0; i < flow->accesses->len && touches->len < 4 * USES_MAX; i++) {
		const struct access *access = &g_array_index(flow->accesses, struct access, i);
		struct touch touch = { .width = access->width };

		if (!distance_to(uses, access->address, &touch.offset))
			continue;
		touch.followed =
			!access->store && touch.width == 8 && is_followed(flow, access->datum);
		g_array_append_val(touches, touch);
	}
	return touches;
}

static unsigned int count_offsets(const GArray *touches)
{
	g_autoptr(GHashTable) offsets = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned int i = 0; i < touches->len; i++)
		g_hash_table_add(offsets, &g_array_index(touches, struct touch, i).offset);
	return g_hash_table_size(offsets);
}

static bool fits(const struct uses *uses, const GArray *touches, type_id type)
{
	const struct inquiry *inquiry = uses->inquiry;
	uint32_t size = kernel_types_size(uses->types, type);

	if (inquiry->size_max &&
	    (size > inquiry->size_max ||
	     (size <= inquiry->size_above && !type_holds(uses->types, type, inquiry->size_above))))
		return false;
	for (unsigned int i = 0; i < uses->count; i++) {
		if (!type_embeds(uses->types, type, uses->all[i].offset, uses->all[i].type))
			return false;
	}
	for (unsigned int i = 0; i < touches->len; i++) {
		const struct touch *touch = &g_array_index(touches, struct touch, i);

		if (!type_allows_access(uses->types, type, touch->offset, touch->width) ||
		    (touch->followed && !type_pointer_at(uses->types, type, touch->offset).count))
			return false;
	}
	return true;
}

static void add_declared(struct program *program, const struct function *function,
			 GHashTable *types)
{
	for (unsigned int i = 0; i <= program->convention->argument_count; i++) {
		type_id type = i ? argument_type(program, function, i - 1)
				 : result_type(program, function);

		g_hash_table_add(
			types,
			GUINT_TO_POINTER(place_of_pointer(program->code.types, type, 0).type));
	}
}

static const struct function *next_function(struct program *program,
					    const struct function *function, bool upwards)
{
	for (unsigned int gap = 0; gap < NEIGHBOUR_GAP_MAX; gap += 4) {
		const struct function *next =
			program_function(program, upwards ? function->symbol.end + gap
							  : function->symbol.start - 1 - gap);

		if (next)
			return next->module == function->module ? next : NULL;
	}
	return NULL;
}

/* The set of what the parameters and results of the functions around @function point to. */
static GHashTable *declared_nearby(struct program *program, const struct function *function)
{
	GHashTable *types = g_hash_table_new(NULL, NULL);

	for (unsigned int upwards = 0; upwards < 2; upwards++) {
		const struct function *next = function;

		for (unsigned int i = 0;
		     i < NEIGHBOURS && (next = next_function(program, next, upwards)); i++)
			add_declared(program, next, types);
	}
	return types;
}

/* Structures that embed one another give their lock one name, and count as one. */
static type_id only_one(const struct inquiry *inquiry, const GArray *fitting, int64_t offset,
			GHashTable *among)
{
	const char *name = NULL;
	type_id found = 0;

	for (unsigned int i = 0; i < fitting->len; i++) {
		type_id type = g_array_index(fitting, type_id, i);
		const char *own = kernel_types_lock_name(inquiry->program->code.types, type, offset,
							 inquiry->lock);

		if (among && !g_hash_table_contains(among, GUINT_TO_POINTER(type)))
			continue;
		if (name && name != own)
			return 0;
		name = own;
		found = type;
	}
	return found;
}

struct place place_by_fit(struct inquiry *inquiry, const struct scope *scope, struct value lock,
			  int64_t offset)
{
	struct uses uses = { inquiry, scope, inquiry->program->code.types,
			     value_plus(lock, -offset) };
	g_autoptr(GArray) fitting = g_array_new(false, false, sizeof(type_id));
	g_autoptr(GArray) touches = find_touches(&uses);
	g_autoptr(GHashTable) nearby = NULL;
	const GArray *candidates;
	type_id type;

	if (offset < 0 || offset >= OBJECT_SIZE_MAX || !inquiry->lock || inquiry->fits_left <= 0 ||
	    (!inquiry->size_max && count_offsets(touches) < FIT_ACCESSES_MIN))
		return (struct place){ 0 };
	inquiry->fits_left--;
	find_uses(&uses);
	candidates =
		kernel_types_with_lock(uses.types, scope->function->module, offset, inquiry->lock);
	for (unsigned int i = 0; i < candidates->len; i++) {
		if (fits(&uses, touches, g_array_index(candidates, type_id, i)))
			g_array_append_val(fitting, g_array_index(candidates, type_id, i));
	}
	nearby = declared_nearby(inquiry->program, scope->function);
	type = only_one(inquiry, fitting, offset, nearby);
	if (!type && inquiry->size_max)
		type = only_one(inquiry, fitting, offset, NULL);
	return (struct place){ type ? PLACE_KNOWN : PLACE_UNKNOWN, type, offset };
}
