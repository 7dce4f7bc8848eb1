#include "unwind/code/locks/place.h"

#include <string.h>

#include "symbols/name.h"

#define DEPTH_MAX 48
#define CALLEE_DEPTH_MAX 3
#define WEB_MAX 192
#define RETURNING_SIZE_MAX 2048
#define NEAR_NULL (1 << 16) /* NULL or an error, plus or minus a member's offset */

static const struct place unknown;

static bool find_prototype(struct program *program, const struct function *function, bool of_clone,
			   struct prototype *ret)
{
	const char *name = function->symbol.name, *suffix = name + name_stem_length(name);
	g_autofree char *stem = g_strndup(name, suffix - name);

	/* A clone may take other arguments, but what it returns has the same type. */
	if (!program->code.types || (*suffix && !of_clone && !g_str_has_prefix(suffix, ".llvm.")))
		return false;
	return kernel_types_function(program->code.types, function->module, stem, ret);
}

type_id argument_type(struct program *program, const struct function *function, unsigned int index)
{
	struct kernel_types *types = program->code.types;
	struct prototype prototype;

	/* A large structure that is returned or passed by value moves the arguments about. */
	if (!find_prototype(program, function, false, &prototype) ||
	    kernel_types_size(types, prototype.result) > 16)
		return 0;
	for (unsigned int i = 0, reg = 0; i < prototype.count && reg <= index; i++) {
		uint32_t size = kernel_types_size(types, prototype.parameters[i]);

		if (size > 16)
			break;
		if (reg == index)
			return prototype.parameters[i];
		reg += (size + 7) / 8;
	}
	return 0;
}

type_id result_type(struct program *program, const struct function *function)
{
	struct prototype prototype;

	return find_prototype(program, function, true, &prototype) ? prototype.result : 0;
}

static struct place place_in(type_id type, int64_t offset)
{
	return (struct place){ type ? PLACE_KNOWN : PLACE_UNKNOWN, type, offset,
			       .from_void = !type };
}

struct place place_of_pointer(struct kernel_types *types, type_id type, int64_t offset)
{
	type_id target;

	return type && kernel_types_pointer(types, type, &target) ? place_in(target, offset)
								  : unknown;
}

/* BTF does not have the types of variables, but some are named after their structure. */
struct place place_of_global(struct program *program, uint64_t address)
{
	const struct kernel_code *code = &program->code;
	struct place place = { PLACE_KNOWN, .address = address };
	struct symbol variable;
	type_id type;

	if (!code->types || !code->variable || !is_kernel_address(address) ||
	    !code->variable(code->context, address, &variable))
		return place;
	type = kernel_types_struct(code->types, NULL, variable.name);
	/* An array of them is larger, and a pointer to one smaller. A symbol's size may be padded.
	 */
	if (type && kernel_types_size(code->types, type) > sizeof(uint64_t) &&
	    (variable.end - variable.start) / kernel_types_size(code->types, type) == 1) {
		place.type = type;
		place.offset = (int64_t)(address - variable.start);
	}
	return place;
}

static struct place moved(struct place place, uint64_t offset)
{
	place.offset = (int64_t)(place.offset + offset);
	if (place.address || place.kind == PLACE_CPU)
		place.address += offset;
	return place;
}

static struct place per_cpu_place(struct inquiry *inquiry, struct place place)
{
	struct kernel_types *types = inquiry->program->code.types;
	struct per_cpu_variable variable;
	uint64_t offset;

	if (place.kind != PLACE_CPU || !types)
		return place;
	offset = place.address - landmarks_find(inquiry)->per_cpu_base;
	if (kernel_types_per_cpu_at(types, offset, &variable))
		return place_in(variable.type, (int64_t)(offset - variable.offset));
	return unknown;
}

/* Whether the object that @inner is in is a part of the one that @outer is in. */
static bool lies_in(const struct kernel_types *types, struct place inner, struct place outer)
{
	return inner.type && outer.type &&
	       type_embeds(types, outer.type, (int64_t)((uint64_t)outer.offset - inner.offset),
			   inner.type);
}

struct place place_meet(struct inquiry *inquiry, struct place a, struct place b)
{
	const struct kernel_types *types = inquiry->program->code.types;
	struct place met;

	if (a.kind == PLACE_NULL || (a.kind == PLACE_PENDING && b.kind != PLACE_NULL))
		return b;
	if (b.kind == PLACE_NULL || b.kind == PLACE_PENDING)
		return a;
	if (a.kind != b.kind) {
		a = per_cpu_place(inquiry, a);
		b = per_cpu_place(inquiry, b);
	}
	met = a;
	if (a.member != b.member || a.structure != b.structure)
		met.structure = met.member = NULL;
	if (a.owned_as != b.owned_as)
		met.owned_as = NULL;
	met.from_void &= b.from_void && a.offset == b.offset;
	met.several |= b.several;
	met.indexed |= b.indexed;
	met.inferred |= b.inferred;
	if (a.kind != b.kind || a.kind == PLACE_UNKNOWN) {
		met.kind = PLACE_UNKNOWN;
		met.type = met.address = 0;
		return met;
	}
	met.address = a.address == b.address ? a.address : 0;
	if (a.type && a.type == b.type && a.offset != b.offset &&
	    !((a.offset - b.offset) % MAX(kernel_types_size(types, a.type), 1))) {
		met.indexed = true; /* a loop over an array */
	} else if (lies_in(types, b, a)) {
		met.type = b.type;
		met.offset = b.offset;
	} else if (!lies_in(types, a, b)) {
		met.type = 0;
	}
	if (!met.type && !met.address && (a.kind != PLACE_CPU || a.address != b.address))
		return (struct place){ .several = true };
	return met;
}

static bool is_cpu_offset(struct inquiry *inquiry, struct place address)
{
	const struct landmarks *landmarks;
	uint32_t offset;

	if (!inquiry->program->code.types || (!address.address && address.kind != PLACE_CPU))
		return false;
	landmarks = landmarks_find(inquiry);
	if (address.kind != PLACE_CPU)
		return address.address == landmarks->cpu_offsets;
	return kernel_types_per_cpu(inquiry->program->code.types, "this_cpu_off", &offset) &&
	       address.address == landmarks->per_cpu_base + offset;
}

/* Of the pointers that share a union, keeps those that lead to such a lock. */
static void keep_with_lock(const struct inquiry *inquiry, struct pointer_member *pointer,
			   uint64_t offset)
{
	unsigned int count = pointer->count <= POINTER_TARGETS_MAX ? pointer->count : 0;

	pointer->count = 0;
	pointer->structure = NULL;
	for (unsigned int i = 0; i < count; i++) {
		if (kernel_types_lock_name(inquiry->program->code.types, pointer->targets[i],
					   offset, inquiry->lock))
			pointer->targets[pointer->count++] = pointer->targets[i];
	}
}

/* Where a spinlock is too large for struct page, as on PREEMPT_RT, a page table points to its own.
 */
static bool is_page_table_lock(struct kernel_types *types, struct place address, struct place *ret)
{
	type_id page = kernel_types_struct(types, NULL, "page");
	type_id table = kernel_types_struct(types, NULL, "ptdesc") ?: page, member;
	uint32_t offset;

	if ((address.type != page && address.type != table) ||
	    !kernel_types_member(types, table, "ptl", &offset, &member) || address.offset != offset)
		return false;
	*ret = place_of_pointer(types, member, 0);
	ret->owned_as = landmarks_page_table_lock(types);
	return ret->type;
}

static struct place loaded_from(struct inquiry *inquiry, const struct scope *scope,
				struct value from, uint64_t offset)
{
	struct kernel_types *types = inquiry->program->code.types;
	struct pointer_member pointer;
	struct place address, place;

	inquiry->load_depth++;
	address = place_of(inquiry, scope, from);
	inquiry->load_depth--;
	if (address.kind == PLACE_PENDING || address.kind == PLACE_NULL)
		return address;
	if (is_cpu_offset(inquiry, address))
		return (struct place){ PLACE_CPU, .address = offset };
	if (types && address.kind == PLACE_KNOWN && address.address &&
	    address.address == landmarks_find(inquiry)->page_array)
		return place_in(kernel_types_struct(types, NULL, "page"), (int64_t)offset);
	address = per_cpu_place(inquiry, address);
	if (!address.type)
		return unknown;
	if (!offset && !inquiry->load_depth && is_page_table_lock(types, address, &place))
		return place;
	pointer = type_pointer_at(types, address.type, address.offset);
	if (pointer.count > 1 && !inquiry->load_depth)
		keep_with_lock(inquiry, &pointer, offset);
	/* An index that was folded into the offset can make it seem to be another member. */
	if (pointer.count != 1 || (address.indexed && pointer.member && !pointer.in_array))
		return unknown;
	place = place_in(pointer.targets[0], (int64_t)offset);
	place.structure = pointer.structure;
	place.member = pointer.member;
	place.inferred = address.inferred;
	/* As an xa_state's xarray: the callees keep its type, and the function says whose it is. */
	if (stack_offset(inquiry->program->convention, from, &(int32_t){ 0 }) &&
	    type_is_container(types, place.type) && !inquiry->load_depth) {
		struct place stored = place_by_stores(inquiry, scope, from, offset);

		return lies_in(types, place, stored) ? stored : place;
	}
	return place;
}

/* Of two that are added, the higher is the pointer, and the other an index or a CPU's offset. */
static int pointer_rank(const struct place *place, uint64_t offset)
{
	if (place->kind == PLACE_CPU)
		return 0;
	if (place->type)
		return 4;
	if (place->kind == PLACE_PENDING)
		return 3;
	return place->address && place->address != offset ? 2 : 1;
}

static struct place sum_of(struct inquiry *inquiry, const struct scope *scope,
			   const struct origin *sum, uint64_t offset)
{
	struct place a = place_of(inquiry, scope, value_plus(sum->a, offset));
	struct place b = place_of(inquiry, scope, value_plus(sum->b, offset));

	if (pointer_rank(&b, offset) > pointer_rank(&a, offset)) {
		struct place first = a;

		a = b;
		b = first;
	}
	if (a.kind == PLACE_PENDING)
		return a;
	if (b.kind == PLACE_CPU) {
		/* A pointer to per-CPU memory has the type of each CPU's copy. */
		if (b.address != offset)
			return a.kind == PLACE_UNKNOWN ? b : unknown;
		if (a.type)
			return place_in(a.type, a.offset);
		b.address = a.address ?: offset;
		return a.address || offset >= NEAR_NULL ? b : unknown;
	}
	if (a.kind != PLACE_KNOWN || b.type)
		return unknown;
	a.indexed = true;
	return a;
}

/* All the values that meet, and meet again, to make one. */
struct web {
	const struct scope *scope;
	struct web *outer;
	struct place place; /* what each member is assumed to point to */
	bool assumed, overflowed;
	unsigned int member_count, leaf_count;
	struct value members[WEB_MAX], leaves[WEB_MAX];
};

static const struct value *web_member(const struct web *web, uint32_t origin)
{
	for (unsigned int i = 0; i < web->member_count; i++) {
		if (web->members[i].origin == origin)
			return &web->members[i];
	}
	return NULL;
}

static void web_add(struct web *web, const struct function_flow *flow, struct value value,
		    uint64_t offset)
{
	struct value *list = web->leaves;
	unsigned int *count = &web->leaf_count;

	if (!value.width || (!value.origin && value.offset + NEAR_NULL < 2 * NEAR_NULL))
		return;
	value = value_plus(value, offset);
	/* One that comes round again with another offset is left for the assumption to judge. */
	if (origin_at(flow->origins, value.origin)->kind == FROM_EITHER && value.width == 8) {
		const struct value *known = web_member(web, value.origin);

		if (known && known->offset == value.offset)
			return;
		if (!known) {
			list = web->members;
			count = &web->member_count;
		}
	}
	for (unsigned int i = 0; i < *count; i++) {
		if (value_equal(list[i], value))
			return;
	}
	if (*count < WEB_MAX)
		list[(*count)++] = value;
	else
		web->overflowed = true;
}

static struct place meet_leaves(struct inquiry *inquiry, const struct web *web)
{
	struct place place = { PLACE_NULL };

	for (unsigned int i = 0; i < web->leaf_count; i++)
		place = place_meet(inquiry, place, place_of(inquiry, web->scope, web->leaves[i]));
	return place;
}

/* Around a loop, assume what the ways into it give, and then check that the loop keeps it. */
static struct place either_of(struct inquiry *inquiry, const struct scope *scope,
			      struct value value)
{
	g_autofree struct web *web = NULL;
	struct place place;

	for (struct web *outer = inquiry->web; outer; outer = outer->outer) {
		const struct value *member =
			outer->scope == scope ? web_member(outer, value.origin) : NULL;

		if (member) {
			outer->assumed = true;
			return moved(outer->place, value.offset - member->offset);
		}
	}
	web = g_new(struct web, 1);
	*web = (struct web){
		scope, inquiry->web, { PLACE_PENDING }, .member_count = 1, .members = { value }
	};
	for (unsigned int i = 0; i < web->member_count; i++) {
		const struct origin *either =
			origin_at(scope->flow->origins, web->members[i].origin);

		web_add(web, scope->flow, either->a, web->members[i].offset);
		web_add(web, scope->flow, either->b, web->members[i].offset);
	}
	inquiry->steps_left -= (int)web->member_count / 4;
	if (web->overflowed)
		return unknown;
	inquiry->web = web;
	place = meet_leaves(inquiry, web);
	if (web->assumed && place.kind >= PLACE_KNOWN) {
		web->place = place;
		place = meet_leaves(inquiry, web);
	}
	inquiry->web = web->outer;
	return place;
}

static struct place result_of(struct inquiry *inquiry, const struct scope *scope, uint64_t call_end,
			      uint64_t offset)
{
	const struct call *call = flow_call_ending_at(scope->flow, call_end);
	struct function *callee = call ? call->callee : NULL;
	struct scope inner = { callee, NULL, scope, call };
	struct place place, found;

	if (!callee)
		return unknown;
	place = place_of_pointer(inquiry->program->code.types,
				 result_type(inquiry->program, callee), (int64_t)offset);
	if (place.type || callee->symbol.end - callee->symbol.start > RETURNING_SIZE_MAX ||
	    inquiry->callee_depth == CALLEE_DEPTH_MAX)
		return place;
	inner.flow = function_flow(inquiry->program, callee, 0);
	if (!inner.flow || !inner.flow->result.width)
		return place;
	inquiry->callee_depth++;
	found = place_of(inquiry, &inner, value_plus(inner.flow->result, offset));
	inquiry->callee_depth--;
	/* What an allocator does with its memory says nothing of what the caller puts there. */
	return found.kind >= PLACE_PENDING && (!place.from_void || !found.inferred) ? found : place;
}

struct place place_of_argument(struct inquiry *inquiry, const struct scope *scope,
			       unsigned int index, uint64_t offset)
{
	const struct scope *caller = scope->caller;
	struct place place = { PLACE_NULL };

	if (!caller)
		return unknown;
	if (scope->call)
		return place_of(inquiry, caller, value_plus(scope->call->arguments[index], offset));
	for (unsigned int i = 0; i < caller->flow->calls->len; i++) {
		const struct call *call = flow_call(caller->flow, i);

		if (call->callee == scope->function && (call->tail || !scope->by_jump))
			place = place_meet(inquiry, place,
					   place_of(inquiry, caller,
						    value_plus(call->arguments[index], offset)));
	}
	return place;
}

/* The caller may know what the declared type is embedded in, or where it is. */
static struct place entry_of(struct inquiry *inquiry, const struct scope *scope, struct value value)
{
	const struct convention *convention = inquiry->program->convention;
	const uint8_t *reg = memchr(convention->arguments, (int)(value.origin - ORIGIN_ENTRY),
				    convention->argument_count);
	struct kernel_types *types = inquiry->program->code.types;
	struct place declared, passed;
	unsigned int index;

	if (!reg)
		return unknown;
	index = reg - convention->arguments;
	declared = place_of_pointer(types,
				    argument_type(inquiry->program, scope->flow->function, index),
				    (int64_t)value.offset);
	passed = place_of_argument(inquiry, scope, index, value.offset);
	inquiry->wants_caller |= !scope->caller && (!declared.type || !inquiry->load_depth);
	if (!declared.type)
		return passed.kind || !declared.from_void ? passed : declared;
	passed = per_cpu_place(inquiry, passed);
	if (lies_in(types, declared, passed))
		return passed;
	declared.address = passed.kind == PLACE_KNOWN ? passed.address : 0;
	declared.indexed = declared.address && passed.indexed;
	declared.structure = passed.structure;
	declared.member = passed.member;
	return declared;
}

static struct place place_by_origin(struct inquiry *inquiry, const struct scope *scope,
				    struct value value)
{
	const struct origin *origin = origin_at(scope->flow->origins, value.origin);
	struct kernel_types *types = inquiry->program->code.types;

	if (value.origin == ORIGIN_NONE)
		return value.offset + NEAR_NULL < 2 * NEAR_NULL
			       ? (struct place){ PLACE_NULL }
			       : place_of_global(inquiry->program, value.offset);
	if (value.origin == ORIGIN_CPU)
		return (struct place){ PLACE_CPU, .address = value.offset };
	if (value.origin == ORIGIN_TASK && types)
		return place_in(kernel_types_struct(types, NULL, "task_struct"),
				(int64_t)value.offset);
	if (value.origin >= ORIGIN_ENTRY && value.origin < ORIGIN_FIXED_COUNT)
		return entry_of(inquiry, scope, value);
	switch (origin->kind) {
	case FROM_LOAD:
		return loaded_from(inquiry, scope, origin->a, value.offset);
	case FROM_SUM:
		return sum_of(inquiry, scope, origin, value.offset);
	case FROM_EITHER:
		return either_of(inquiry, scope, value);
	case FROM_CALL:
		return result_of(inquiry, scope, origin->a.offset, value.offset);
	default:
		return unknown;
	}
}

/* Whether more may be learnt about it: it has no type, or one that is only a part of something. */
static bool is_open(const struct kernel_types *types, const struct place *place)
{
	if (place->kind == PLACE_UNKNOWN)
		return types && !place->several;
	return place->type && (!type_holds(types, place->type, place->offset) ||
			       type_is_container(types, place->type));
}

static struct place refined(const struct kernel_types *types, struct place place,
			    struct place found)
{
	if (!found.type ||
	    (type_holds(types, place.type, place.offset) && !lies_in(types, place, found)))
		return place;
	if (found.type == place.type)
		return place;
	found.address = place.address;
	found.inferred = true;
	return found;
}

static struct place inferred(struct inquiry *inquiry, const struct scope *scope, struct value value,
			     struct place declared)
{
	const struct kernel_types *types = inquiry->program->code.types;
	struct place place = refined(types, declared, place_by_uses(inquiry, scope, value));

	if (!is_open(types, &place))
		return place;
	if (declared.type && !type_holds(types, declared.type, declared.offset))
		return refined(types, place, place_by_embedder(inquiry, scope, value, declared));
	if (inquiry->load_depth)
		return place;
	if (inquiry->size_max)
		return refined(
			types, place,
			place_by_fit(inquiry, scope, value, (int64_t)inquiry->object_offset));
	if (declared.from_void)
		return refined(types, place, place_by_fit(inquiry, scope, value, declared.offset));
	return place;
}

struct place place_of(struct inquiry *inquiry, const struct scope *scope, struct value value)
{
	struct place place;

	if (value.width != 8 || inquiry->steps_left <= 0 || inquiry->depth == DEPTH_MAX)
		return unknown;
	inquiry->steps_left--;
	inquiry->depth++;
	place = place_by_origin(inquiry, scope, value);
	if (place.kind == PLACE_UNKNOWN && is_kernel_address(value.offset))
		place = (struct place){ PLACE_KNOWN, .address = value.offset, .indexed = true };
	else if (!inquiry->declared_only && is_open(inquiry->program->code.types, &place))
		place = inferred(inquiry, scope, value, place);
	inquiry->depth--;
	return place;
}
