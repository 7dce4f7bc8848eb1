#include "unwind/code/locks/frames.h"

#include "unwind/code/flow/routine.h"

#define OWNERS_MAX (1 << 20)
#define ROUTE_STEPS_MAX 256
#define SKID_FRAMES_MAX 3

static struct function *owner_of(struct lock_flow *flow, uint64_t address)
{
	void *function;

	if (g_hash_table_lookup_extended(flow->owners, GSIZE_TO_POINTER(address), NULL, &function))
		return function;
	function = program_function(&flow->program, address);
	if (function && ((struct function *)function)->kind == FUNCTION_COLD)
		function = flow->program.steps_left > 0
				   ? routine_of_cold_part(&flow->program, function)
				   : NULL;
	if (g_hash_table_size(flow->owners) < OWNERS_MAX)
		g_hash_table_insert(flow->owners, GSIZE_TO_POINTER(address), function);
	return function;
}

static bool has_class(const struct frame *frame, unsigned int classes)
{
	return frame->function && frame->function->role.classes & classes;
}

static void add_frame(struct frames *frames, uint64_t ip)
{
	bool exact = !frames->depth || has_class(&frames->all[frames->depth - 1], LOCK_INTERRUPT);

	frames->all[frames->depth++] =
		(struct frame){ ip, exact, owner_of(frames->flow, ip - !exact) };
}

/* An arm64 function that has set up no frame is missing its caller in the chain. */
static void add_link(struct frames *frames, const struct kernel_chain *chain)
{
	const struct function_flow *flow = frame_flow(frames, 0, 0);
	const struct stretch *stretch = flow ? flow_stretch_at(flow, chain->ips[0]) : NULL;

	if (!stretch || !stretch->frameless || (chain->depth > 1 && chain->ips[1] == chain->link))
		return;
	frames->linked = true;
	add_frame(frames, chain->link);
	if (frames->parent > 1 ||
	    (frames->parent && has_class(&frames->all[1], frames->all[0].function->role.classes &
								  (LOCK_SPIN | LOCK_SLEEP))))
		frames->parent++;
}

void frames_init(struct frames *frames, struct lock_flow *flow, const struct kernel_chain *chain)
{
	unsigned int depth = MIN(chain->depth, FRAMES_MAX);

	frames->flow = flow;
	frames->depth = 0;
	frames->parent = MIN(chain->parent, depth);
	frames->linked = false;
	for (unsigned int i = 0; i < depth; i++) {
		add_frame(frames, chain->ips[i]);
		if (!i && chain->link)
			add_link(frames, chain);
	}
}

unsigned int frames_chain_index(const struct frames *frames, unsigned int index)
{
	return index - (frames->linked && index > 1);
}

int frames_lock_function(const struct frames *frames)
{
	int index = (int)frames->parent - 1;

	while (index >= 0 && !has_class(&frames->all[index], LOCK_SPIN | LOCK_SLEEP))
		index--;
	return index;
}

int frames_wrapper(const struct frames *frames)
{
	for (unsigned int i = 0; i < frames->parent; i++) {
		if (has_class(&frames->all[i], LOCK_WRAPPER))
			return (int)i;
	}
	return -1;
}

/* Of the locks that it always takes one after the other, the one that it has come to. */
static bool next_lock(const struct function_flow *flow, uint64_t address, struct lock_event *ret)
{
	const struct stretch *stretch = flow_stretch_at(flow, address);
	struct lock_set all = flow->outcomes[0].locks;
	uint64_t left;

	if (!stretch || flow->outcome_count != 1 || all.doubtful)
		return false;
	left = all.events & ~locks_with_kin(flow, stretch->may);
	*ret = *flow_event(flow, left ? __builtin_ctzll(left) : 63 - __builtin_clzll(all.events));
	return true;
}

bool wrapped_lock(const struct program *program, const struct function_flow *flow, uint64_t address,
		  struct lock_event *ret)
{
	/* These try to change a lockref's count without its lock, but in the same word. */
	if (g_str_has_prefix(flow->function->symbol.name, "lockref_")) {
		*ret = (struct lock_event){ LOCK_TYPE_SPINLOCK,
					    .lock = value_of(ORIGIN_ENTRY +
							     program->convention->arguments[0]) };
		ret->every = ret->lock;
		return true;
	}
	for (unsigned int i = 0; i < flow->events->len; i++) {
		const struct lock_event *event = flow_event(flow, i);

		if (!i)
			*ret = *event;
		else if (event->type != ret->type || !value_equal(event->every, ret->every))
			return next_lock(flow, address, ret);
	}
	return flow->events->len;
}

const struct function_flow *frame_flow(const struct frames *frames, unsigned int index,
				       unsigned int levels)
{
	struct function *function = index < frames->depth ? frames->all[index].function : NULL;

	return function ? function_flow(&frames->flow->program, function, levels) : NULL;
}

const struct call *frame_call(const struct frames *frames, unsigned int index)
{
	const struct function_flow *flow = frame_flow(frames, index, 0);
	const struct call *call = flow ? flow_call_ending_at(flow, frames->all[index].ip) : NULL;

	return call && !call->tail && !frames->all[index].exact ? call : NULL;
}

struct route_search {
	struct program *program;
	struct function *to;
	struct route way, *found;
	unsigned int count, steps;
};

static bool jumped_before(const struct function_flow *flow, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++) {
		if (flow_call(flow, i)->tail &&
		    flow_call(flow, i)->callee == flow_call(flow, index)->callee)
			return true;
	}
	return false;
}

static void search_from(struct route_search *search, struct function *function)
{
	const struct function_flow *flow = NULL;

	search->way.functions[search->way.length++] = function;
	if (function == search->to) {
		if (!search->count++)
			*search->found = search->way;
	} else if (search->way.length < ROUTE_MAX) {
		flow = function_flow(search->program, function, 0);
	}
	for (unsigned int i = 0; flow && i < flow->calls->len; i++) {
		const struct call *call = flow_call(flow, i);

		if (call->tail && call->callee && call->callee != function &&
		    search->steps++ < ROUTE_STEPS_MAX && !jumped_before(flow, i))
			search_from(search, call->callee);
	}
	search->way.length--;
}

unsigned int route_find(struct program *program, struct function *from, struct function *to,
			struct route *ret)
{
	struct route_search search = { program, to, .found = ret };

	if (from && to)
		search_from(&search, from);
	return MIN(search.count, 2);
}

bool function_calls(struct program *program, struct function *function, struct function *to,
		    struct route *ret)
{
	const struct function_flow *flow = function ? function_flow(program, function, 0) : NULL;

	for (unsigned int i = 0; flow && i < flow->calls->len; i++) {
		struct function *callee = flow_call(flow, i)->callee;

		if (callee && (callee == to || callee->api) && route_find(program, callee, to, ret))
			return true;
	}
	return false;
}

unsigned int frames_true_caller(const struct frames *frames, unsigned int index,
				struct function *callee)
{
	unsigned int found = 0;
	struct route route;

	for (unsigned int i = index; i < MIN(frames->depth, index + SKID_FRAMES_MAX); i++) {
		if (!frame_flow(frames, i, 0))
			return 0;
		if (!function_calls(&frames->flow->program, frames->all[i].function, callee,
				    &route))
			continue;
		if (found)
			return 0;
		found = i;
	}
	return found;
}
