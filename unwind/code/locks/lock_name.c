/* Follows a lock's address up the chain until it has a name. */
#include <inttypes.h>

#include "symbols/name.h"
#include "unwind/code/locks/frames.h"

#define INQUIRY_STEPS_MAX 4096
#define INQUIRY_FITS_MAX 8
#define TRAIL_MAX (NESTING_MAX + 24)
#define IMAGE_SIZE_MAX (1 << 29)
#define ANSWERS_MAX (1 << 18)

/* The functions that a lock's address came down through, innermost first. */
struct trail {
	const struct frames *frames;
	unsigned int frame; /* that of the outermost scope */
	uint64_t site;
	unsigned int count;
	struct scope scopes[TRAIL_MAX];

	/* The lock is @value in the scope at @start. Without a value, it is the first argument. */
	unsigned int start;
	struct value value;
	enum lock_type type;
	uint32_t size_above, size_max;
	uint64_t object_offset;
};

struct answer {
	struct lock_identity lock;
	bool wants_caller;
};

G_GNUC_PRINTF(2, 3) static const char *keep(struct lock_flow *flow, const char *format, ...)
{
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return g_string_chunk_insert_const(flow->names, text);
}

static const char *global_name(struct lock_flow *flow, uint64_t address, bool indexed,
			       enum lock_type type)
{
	const struct kernel_code *code = &flow->program.code;
	struct symbol variable;
	uint64_t offset;
	int length;

	if (!code->variable || !code->variable(code->context, address, &variable))
		return indexed ? landmarks_global_array(&flow->program, address)
			       : landmarks_global_lock(&flow->program, address, type);
	offset = address - variable.start;

	length = (int)name_stem_length(variable.name);
	/* An index that starts at 1 gives an address near the end of the variable before. */
	if (indexed)
		return offset < (variable.end - variable.start) / 2
			       ? keep(flow, "%.*s[]", length, variable.name)
			       : NULL;

	return offset ? keep(flow, "%.*s+0x%" PRIx64, length, variable.name, offset)
		      : keep(flow, "%.*s", length, variable.name);
}

const char *lock_flow_global_name(struct lock_flow *flow, uint64_t address, enum lock_type type)
{
	struct place place = place_of_global(&flow->program, address);
	struct member_lock member = { 0 };

	if (place.type)
		member = kernel_types_lock_at(flow->program.code.types, place.type, place.offset,
					      type);
	return member.name && !member.partial ? member.name
					      : global_name(flow, address, false, type);
}

static struct scope *outermost(struct trail *trail)
{
	return &trail->scopes[trail->count - 1];
}

/* @call is NULL for all of its calls to the scope below, or only its jumps if @by_jump. */
static void add_scope(struct trail *trail, struct function *function,
		      const struct function_flow *flow, const struct call *call, bool by_jump)
{
	struct scope *scope = &trail->scopes[trail->count];

	*scope = (struct scope){ function, flow };
	if (trail->count++) {
		scope[-1].caller = scope;
		scope[-1].call = call;
		scope[-1].by_jump = by_jump;
	}
}

/* Adds the functions of @route before its last, which is the outermost scope's already. */
static void add_route(struct trail *trail, const struct route *route)
{
	for (unsigned int i = route->length - 1; i--;)
		add_scope(trail, route->functions[i],
			  function_flow(&trail->frames->flow->program, route->functions[i], 0),
			  NULL, true);
}

static void add_frame(struct trail *trail, unsigned int index, const struct call *call)
{
	trail->frame = index;
	trail->site = trail->frames->all[index].ip;
	add_scope(trail, trail->frames->all[index].function, frame_flow(trail->frames, index, 0),
		  call, false);
}

/* Adds the next frame, and the functions between that left by a jump. */
static bool grow(struct trail *trail)
{
	struct program *program = &trail->frames->flow->program;
	const struct call *call = frame_call(trail->frames, trail->frame + 1);
	struct route route;

	if (!call || trail->count + ROUTE_MAX > TRAIL_MAX ||
	    route_find(program, call->callee, outermost(trail)->function, &route) != 1)
		return false;
	add_route(trail, &route);
	add_frame(trail, trail->frame + 1, call);
	return true;
}

/*
 * The sampled function's caller can be missing, where it has no frame pointer yet. After a precise
 * event the chain may start somewhere else. Then all the calls that the caller makes must agree.
 */
static bool grow_past_gap(struct trail *trail)
{
	struct program *program = &trail->frames->flow->program;
	const struct call *call = frame_call(trail->frames, 1);
	struct function *leaf = outermost(trail)->function;
	unsigned int caller = call ? 1 : frames_true_caller(trail->frames, 1, leaf);
	struct function *function = call ? call->callee : trail->frames->all[caller].function;
	struct route route;

	if (!caller || !function_calls(program, function, leaf, &route))
		return false;
	add_route(trail, &route);
	if (call)
		add_scope(trail, function, function_flow(program, function, 0), NULL, false);
	add_frame(trail, caller, call);
	return true;
}

static enum lock_unnamed why_unnamed(struct trail *trail, const struct place *place,
				     bool wants_caller)
{
	struct kernel_types *types = trail->frames->flow->program.code.types;

	if (place->kind == PLACE_KNOWN && place->address)
		return LOCK_UNNAMED_GLOBAL;
	if (!types || !kernel_types_cover(types, outermost(trail)->function->module))
		return LOCK_UNNAMED_NO_TYPES;
	if (place->several)
		return LOCK_UNNAMED_SEVERAL;
	return wants_caller ? LOCK_UNNAMED_ARGUMENT : LOCK_UNNAMED_UNTYPED;
}

static const char *described_by(struct lock_flow *flow, enum lock_type type,
				const struct function *function)
{
	if (!function)
		return keep(flow, "[%s]", lock_type_name(type));
	return keep(flow, "[%s in %.*s]", lock_type_name(type),
		    (int)name_stem_length(function->symbol.name), function->symbol.name);
}

/* What is the same wherever the lock is taken makes the best description. */
static const char *describe(struct trail *trail, const struct place *place, enum lock_type type)
{
	struct lock_flow *flow = trail->frames->flow;

	if (place->kind == PLACE_KNOWN && flow->program.code.text_start &&
	    !outermost(trail)->function->module &&
	    place->address - flow->program.code.text_start < IMAGE_SIZE_MAX)
		return keep(flow, "[%s at _stext+0x%" PRIx64 "]",
			    place->indexed ? "array" : "global",
			    place->address - flow->program.code.text_start);
	if (place->type && !place->offset && place->structure &&
	    type_is_container(flow->program.code.types, place->type))
		return keep(flow, "[%s at %s.%s]", lock_type_name(type), place->structure,
			    place->member);
	return described_by(flow, type, outermost(trail)->function);
}

/* arm64 finds a page's descriptor by arithmetic alone, which has no type. */
static bool locks_page_table(const struct trail *trail)
{
	const struct scope *taker = &trail->scopes[trail->start];

	taker = taker->function->api && taker->caller ? taker->caller : taker;
	return trail->type == LOCK_TYPE_SPINLOCK &&
	       g_str_has_suffix(taker->function->symbol.name, "pte_offset_map_lock");
}

static struct answer inquire(struct trail *trail)
{
	struct lock_flow *flow = trail->frames->flow;
	struct kernel_types *types = flow->program.code.types;
	const struct scope *scope = &trail->scopes[trail->start];
	struct inquiry inquiry = { &flow->program,
				   &flow->landmarks,
				   trail->type,
				   trail->size_above,
				   trail->size_max,
				   trail->object_offset,
				   .steps_left = INQUIRY_STEPS_MAX,
				   .fits_left = INQUIRY_FITS_MAX };
	struct place place = trail->value.width ? place_of(&inquiry, scope, trail->value)
						: place_of_argument(&inquiry, scope, 0, 0);
	struct lock_identity lock = { .type = trail->type };
	struct member_lock member = { 0 };

	flow->program.steps_left -= 16 * (INQUIRY_STEPS_MAX - inquiry.steps_left) +
				    (1 << 16) * (INQUIRY_FITS_MAX - inquiry.fits_left);
	if (place.type)
		member = kernel_types_lock_at(types, place.type, place.offset, trail->type);
	if (place.kind == PLACE_CPU && types) {
		lock.name = kernel_types_per_cpu_lock_name(
			types, place.address - landmarks_find(&inquiry)->per_cpu_base, trail->type);
	} else if (place.kind == PLACE_KNOWN && place.address) {
		lock.address = place.indexed ? 0 : place.address;
		if (!member.name || member.partial)
			lock.name = global_name(flow, place.address, place.indexed, trail->type);
	}
	if (place.type && !place.offset && trail->type == LOCK_TYPE_SPINLOCK)
		lock.name = lock.name ?: place.owned_as;
	lock.type = lock.type ?: member.type;
	lock.partial = !lock.name && member.name && member.partial;
	lock.name = lock.name ?: member.name;
	if (!lock.name && types && locks_page_table(trail))
		lock.name = landmarks_page_table_lock(types);
	if (!lock.name) {
		lock.unnamed = why_unnamed(trail, &place, inquiry.wants_caller);
		lock.name = describe(trail, &place, lock.type);
	}
	return (struct answer){ lock, inquiry.wants_caller && (lock.unnamed || lock.partial) };
}

static GBytes *question_of(const struct trail *trail)
{
	uint64_t words[2 * TRAIL_MAX + 4] = {
		(uint64_t)trail->value.origin << 32 | trail->type << 8 | trail->start,
		trail->value.offset,
		(uint64_t)trail->size_above << 32 | trail->size_max,
		trail->object_offset,
	};
	size_t count = 4;

	for (const struct scope *scope = trail->scopes; scope < trail->scopes + trail->count;
	     scope++) {
		words[count++] = scope->flow ? (uintptr_t)scope->flow : (uintptr_t)scope->function;
		words[count++] = scope->call ? scope->call->end : scope->by_jump;
	}
	return g_bytes_new(words, count * sizeof(*words));
}

static struct answer ask(struct trail *trail)
{
	struct lock_flow *flow = trail->frames->flow;
	g_autoptr(GBytes) question = question_of(trail);
	const struct answer *known = g_hash_table_lookup(flow->answers, question);
	struct answer answer = { { NULL, LOCK_UNNAMED_NO_CODE, trail->type } };

	if (known)
		return *known;
	if (flow->program.steps_left > 0)
		answer = inquire(trail);
	else
		answer.lock.name = described_by(flow, trail->type, outermost(trail)->function);
	if (g_hash_table_size(flow->answers) < ANSWERS_MAX)
		g_hash_table_insert(flow->answers, g_steal_pointer(&question),
				    g_memdup2(&answer, sizeof(answer)));
	return answer;
}

static struct lock_identity identify(struct trail *trail)
{
	struct answer answer = ask(trail);
	struct lock_identity best = answer.lock;

	while (answer.wants_caller && grow(trail)) {
		answer = ask(trail);
		if (best.unnamed || !answer.lock.unnamed)
			best = answer.lock;
	}
	best.site = trail->site;
	return best;
}

/* Adds the scopes from the function that took or dropped the lock itself up to @flow's. */
static void add_event(struct trail *trail, const struct function_flow *flow,
		      const struct lock_event *event)
{
	if (event->callee)
		add_event(trail, event->callee, flow_event(event->callee, event->callee_event));
	else
		trail->value = event->every;
	add_scope(trail, flow->function, flow, flow_call_ending_at(flow, event->site), false);
}

static struct lock_identity unnamed(const struct trail *trail, enum lock_unnamed why)
{
	const struct frames *frames = trail->frames;
	const struct frame *parent = frames->parent < frames->depth ? &frames->all[frames->parent]
								    : &(struct frame){ 0 };

	return (struct lock_identity){ described_by(frames->flow, trail->type, parent->function),
				       why, trail->type, .site = parent->ip };
}

/* The name that all of @events have, of those that have one. */
static bool common_identity(const struct trail *question, unsigned int index,
			    const struct function_flow *flow, uint64_t events,
			    struct lock_identity *ret)
{
	struct lock_identity common = { 0 };

	for_each_bit(bit, events) {
		struct lock_identity lock = event_identity(question->frames, index, flow, bit,
							   question->frames->all[index].ip);

		if (common.name && common.name != lock.name)
			return false;
		common = lock;
	}
	*ret = common;
	return events;
}

/* A sample in a wrapper's own code is charged to the lock that it is there to take. */
static struct lock_identity name_in_wrapper(struct trail *trail)
{
	int index = frames_wrapper(trail->frames);
	const struct function_flow *flow =
		index < 0 ? NULL : frame_flow(trail->frames, index, LEVELS_FOR_WRAPPERS);
	struct lock_identity lock;
	struct lock_event event;

	if (!flow)
		return unnamed(trail, index < 0 ? LOCK_UNNAMED_NO_CALL : LOCK_UNNAMED_NO_CODE);
	trail->frame = index;
	if (wrapped_lock(&trail->frames->flow->program, flow,
			 trail->frames->all[index].ip - !!index, &event)) {
		trail->type = event.type;
		add_event(trail, flow, &event);
		return identify(trail);
	}
	if (!flow->events->len)
		return unnamed(trail, LOCK_UNNAMED_NO_CALL);
	if (common_identity(trail, index, flow, UINT64_MAX >> (EVENTS_MAX - flow->events->len),
			    &lock))
		return lock;
	return unnamed(trail, LOCK_UNNAMED_SEVERAL);
}

/* An unlock whose pointer has no type may still end a lock that has a name. */
static void name_by_taking(const struct trail *trail, unsigned int index,
			   struct lock_identity *lock)
{
	const struct function_flow *flow = frame_flow(trail->frames, index, LEVELS_FOR_WRAPPERS);
	const struct call *call = frame_call(trail->frames, index);
	const struct stretch *stretch = call ? flow_stretch_at(flow, call->address) : NULL;
	struct lock_identity taken;
	uint64_t events = 0;

	if (!stretch || !call->callee || !call->callee->api)
		return;
	for_each_bit(bit, call->drops) {
		const struct lock_event *event = flow_event(flow, bit);

		if (event->drop)
			continue;
		if (!(stretch->must >> bit & 1) && event->lock.offset != call->arguments[0].offset)
			return;
		events |= 1ULL << bit;
	}
	if (common_identity(trail, index, flow, events, &taken) && !taken.unnamed &&
	    !taken.partial) {
		lock->name = taken.name;
		lock->unnamed = LOCK_NAMED;
		lock->partial = false;
	}
}

static struct lock_identity name_of_chain(struct trail *trail)
{
	const struct frames *frames = trail->frames;
	int index = frames_lock_function(frames);
	struct lock_identity lock;
	const struct lock_api *api = NULL;

	if (index < 0)
		return name_in_wrapper(trail);
	trail->frame = index;
	trail->type = lock_type_of_function(frames->all[index].function->symbol.name);
	add_scope(trail, frames->all[index].function, NULL, NULL, false);
	if (trail->frame + 1 == frames->depth)
		return unnamed(trail, LOCK_UNNAMED_ARGUMENT);
	if (!grow(trail) && (index || !grow_past_gap(trail))) {
		const struct function_flow *flow = frame_flow(frames, index + 1, 0);

		return unnamed(trail, flow && flow_stretch_at(flow, frames->all[index + 1].ip - 1)
					      ? LOCK_UNNAMED_NO_CALL
					      : LOCK_UNNAMED_NO_CODE);
	}
	for (unsigned int i = 0; i + 1 < trail->count; i++) {
		if (trail->scopes[i].function->api) {
			api = trail->scopes[i].function->api;
			trail->start = i;
		}
	}
	if (!api)
		return unnamed(trail, LOCK_UNNAMED_NO_CALL);
	trail->type = api->type;
	lock = identify(trail);
	if (lock.unnamed && api->action == ACTION_DROP)
		name_by_taking(trail, index + 1, &lock);
	return lock;
}

struct lock_identity lock_flow_name(struct lock_flow *flow, const struct kernel_chain *chain)
{
	struct lock_identity lock;
	struct frames frames;

	frames_init(&frames, flow, chain);
	lock = name_of_chain(&(struct trail){ &frames });
	/* A name that a wrapper settles is still filed under the parent. */
	for (unsigned int index = 0; index < frames.parent && lock.site; index++) {
		if (frames.all[index].ip == lock.site)
			lock.site = 0;
	}
	if (!lock.site && frames.parent < frames.depth)
		lock.site = frames.all[frames.parent].ip;
	return lock;
}

const char *lock_flow_name_in_object(struct lock_flow *flow, const struct kernel_chain *chain,
				     uint32_t size_above, uint32_t size_max, uint64_t offset)
{
	struct frames frames;
	struct lock_identity lock;

	frames_init(&frames, flow, chain);
	lock = name_of_chain(&(struct trail){ &frames, .size_above = size_above,
					      .size_max = size_max, .object_offset = offset });
	return lock.unnamed || lock.partial ? NULL : lock.name;
}

struct lock_identity event_identity(const struct frames *frames, unsigned int index,
				    const struct function_flow *flow, unsigned int event,
				    uint64_t site)
{
	struct trail trail = { frames, index, site, .type = flow_event(flow, event)->type };

	add_event(&trail, flow, flow_event(flow, event));
	return identify(&trail);
}
