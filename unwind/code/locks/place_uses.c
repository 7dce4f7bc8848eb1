/* Gives a type to a pointer that has none, by what the same function does with it. */
#include "unwind/code/locks/place_uses.h"

#define ALTERNATIVES_MAX 48

bool uses_distance(const struct uses *uses, struct value other, int64_t *ret)
{
	const GArray *origins = uses->scope->flow->origins;

	*ret = (int64_t)(other.offset - uses->value.offset);

	return other.width == 8 && *ret > -OBJECT_SIZE_MAX && *ret < OBJECT_SIZE_MAX &&
	       origin_at(origins, other.origin)->likeness ==
		       origin_at(origins, uses->value.origin)->likeness;
}

/* The same for a variable that has that value on some path. */
static bool distance_on_some_path(const struct uses *uses, struct value other, int64_t *ret)
{
	struct value open[ALTERNATIVES_MAX] = { other };
	unsigned int count = 1;

	for (unsigned int i = 0; i < count; i++) {
		const struct origin *either = origin_at(uses->scope->flow->origins, open[i].origin);

		if (uses_distance(uses, open[i], ret))
			return true;
		if (either->kind != FROM_EITHER || count + 2 > ALTERNATIVES_MAX)
			continue;
		open[count++] = value_plus(either->a, open[i].offset);
		if (either->b.width)
			open[count++] = value_plus(either->b, open[i].offset);
	}
	return false;
}

/* A pointer to a number says little: it is as often a cast as a member. */
static void add_use(struct uses *uses, int64_t offset, type_id target)
{
	for (unsigned int i = 0; i < uses->count; i++) {
		if (uses->all[i].offset == offset && uses->all[i].type == target)
			return;
	}
	if (uses->count < USES_MAX && type_is_aggregate_or_pointer(uses->types, target))
		uses->all[uses->count++] = (struct type_at){ target, offset };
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
			if (uses_distance(uses, call->arguments[n], &offset))
				add_use(uses, offset,
					place_of_pointer(uses->types,
							 argument_type(program, call->callee, n), 0)
						.type);
		}
	}
	if (flow->result.width && distance_on_some_path(uses, flow->result, &offset))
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
		    !uses_distance(uses, access->datum, &offset))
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

void uses_find(struct uses *uses)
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
	const struct type_at *whole = NULL;

	uses_find(&uses);
	for (const struct type_at *use = uses.all; use < uses.all + uses.count; use++) {
		if (use->offset <= 0 && -use->offset < kernel_types_size(uses.types, use->type) &&
		    (!whole ||
		     type_embeds(uses.types, use->type, whole->offset - use->offset, whole->type)))
			whole = use;
	}
	if (!whole)
		return (struct place){ 0 };
	/* One void pointer can be different things on different paths, and so can a stack slot. */
	for (const struct type_at *use = uses.all; use < uses.all + uses.count; use++) {
		int64_t offset = use->offset - whole->offset;

		if (offset >= 0 && offset < kernel_types_size(uses.types, whole->type) &&
		    !type_embeds(uses.types, whole->type, offset, use->type))
			return (struct place){ 0 };
	}
	return (struct place){ PLACE_KNOWN, whole->type, -whole->offset };
}

/* What a stack slot was given is still there, if the callees that can reach it leave it be. */
struct place place_by_stores(struct inquiry *inquiry, const struct scope *scope, struct value slot,
			     uint64_t offset)
{
	const GArray *accesses = scope->flow->accesses;
	struct place place = { PLACE_NULL };

	for (unsigned int i = 0; i < accesses->len; i++) {
		const struct access *access = &g_array_index(accesses, struct access, i);

		if (access->store && value_equal(access->address, slot))
			place = place_meet(
				inquiry, place,
				place_of(inquiry, scope, value_plus(access->datum, offset)));
	}
	inquiry->steps_left -= (int)accesses->len / 32;
	return place;
}
