/* Puts together what each frame of a chain holds, and what the frames below it have dropped. */
#include "unwind/code/locks/frames.h"

#define DROPS_MAX 16

struct dropped {
	struct lock_identity lock;
	uint64_t offset; /* of the member */
	bool certain;
};

struct search {
	struct frames frames;
	GArray *held;
	unsigned int first; /* of those in @held that are this chain's */
	bool complete;
	unsigned int drop_count;
	struct dropped drops[DROPS_MAX];
};

/* Whether some caller drops what the frame at @index keeps. If none does, it may be an error. */
static bool dropped_by_caller(const struct frames *frames, unsigned int index, enum lock_type type)
{
	const struct function_flow *flow = frame_flow(frames, index + 1, LEVELS_FOR_HOLDERS);
	const struct call *call = frame_call(frames, index + 1);
	bool passed_on = false;

	for_each_bit(bit, call ? call->takes : 0) {
		const struct lock_event *event = flow_event(flow, bit);

		if (event->type == type && (event->undone || event->drop))
			return true;
		passed_on |= event->type == type;
	}
	return passed_on && dropped_by_caller(frames, index + 1, type);
}

/* The events in @kin are one lock to the code, but may have different names. */
static struct lock_identity kin_identity(const struct frames *frames, unsigned int index,
					 const struct function_flow *flow, uint64_t kin,
					 bool *agree)
{
	struct lock_identity lock = { 0 };

	*agree = true;
	for_each_bit(bit, kin) {
		struct lock_identity next =
			event_identity(frames, index, flow, bit, flow_event(flow, bit)->site);

		*agree &= !lock.name || lock.unnamed || next.unnamed || lock.name == next.name;
		if (!lock.name || (lock.unnamed && !next.unnamed))
			lock = next;
	}
	return lock;
}

/* Takes the drop that ends @held out of the list. False if the lock is certainly gone. */
static bool survives_drops(struct search *search, struct held_lock *held, uint64_t offset)
{
	for (unsigned int by_name = 2; by_name--;) {
		for (struct dropped *drop = search->drops;
		     drop < search->drops + search->drop_count; drop++) {
			bool vague = drop->lock.unnamed || drop->lock.partial ||
				     held->lock.unnamed || held->lock.partial;
			bool certain = drop->certain;

			if (by_name ? drop->lock.name != held->lock.name
				    : !vague || drop->lock.type != held->lock.type ||
					      (drop->offset != offset &&
					       (!certain || (drop->offset && offset))))
				continue;
			*drop = search->drops[--search->drop_count];
			held->certain = false;
			return !certain;
		}
	}
	return true;
}

static void add_held(struct search *search, unsigned int index, const struct function_flow *flow,
		     uint64_t kin, struct lock_identity lock, bool certain)
{
	struct held_lock held = { lock, frames_chain_index(&search->frames, index),
				  search->frames.linked && index == 1, certain, true };
	bool undone = false, inlined = true, own = false;

	for_each_bit(bit, kin) {
		const struct lock_event *event = flow_event(flow, bit);

		held.shared &= event->shared;
		undone |= event->undone;
		inlined &= event->inlined;
		own |= !event->callee;
	}
	if (!undone && !dropped_by_caller(&search->frames, index, lock.type)) {
		if ((inlined && lock.unnamed) || (!own && !certain))
			return;
		held.certain = false;
	}
	if (!survives_drops(search, &held, flow_event(flow, __builtin_ctzll(kin))->lock.offset))
		return;
	/* A callee that may hold the same lock has at most dropped it and taken it back. */
	for (unsigned int i = search->held->len; i-- > search->first;) {
		const struct held_lock *inner = &g_array_index(search->held, struct held_lock, i);

		if (!inner->certain && inner->lock.name == lock.name)
			g_array_remove_index(search->held, i);
	}
	g_array_append_val(search->held, held);
}

static void add_kin(struct search *search, unsigned int index, const struct function_flow *flow,
		    uint64_t kin, bool certain)
{
	const struct lock_event *first = flow_event(flow, __builtin_ctzll(kin));
	bool agree;
	struct lock_identity lock = kin_identity(&search->frames, index, flow, kin, &agree);

	if (!agree) {
		for_each_bit(bit, kin)
			add_kin(search, index, flow, 1ULL << bit, false);
	} else if (!first->drop) {
		add_held(search, index, flow, kin, lock, certain);
	} else if (search->drop_count < DROPS_MAX) {
		search->drops[search->drop_count++] =
			(struct dropped){ lock, first->lock.offset, certain };
	}
}

static void add_events(struct search *search, unsigned int index, const struct function_flow *flow,
		       uint64_t events, uint64_t must)
{
	while (events) {
		uint64_t kin = flow_event(flow, 63 - __builtin_clzll(events))->kin & events;

		add_kin(search, index, flow, kin, kin & must);
		events &= ~kin;
	}
}

static void add_frame(struct search *search, unsigned int index)
{
	const struct frame *frame = &search->frames.all[index];
	const struct function_flow *flow;
	const struct stretch *stretch;
	const struct call *call;
	uint64_t events, drops = 0;

	if (frame->function && frame->function->role.classes & LOCK_INTERRUPT)
		search->drop_count = 0;
	/* The inside of a spinlock is not a critical section, and entry code is not C. */
	if (frame->function &&
	    frame->function->role.classes & (LOCK_SPIN | LOCK_INTERRUPT | LOCK_NOBODY))
		return;
	flow = frame_flow(&search->frames, index, LEVELS_FOR_HOLDERS);
	stretch = flow ? flow_stretch_at(flow, frame->ip - !frame->exact) : NULL;
	search->complete &= stretch != NULL;
	if (!stretch || !stretch->may)
		return;
	events = stretch->may;
	for_each_bit(bit, events)
		drops |= (uint64_t)flow_event(flow, bit)->drop << bit;
	call = frame_call(&search->frames, index);
	/* If the callee's frame is there, it says how far it has come. */
	if (call && call->callee && (call->callee->api || call->callee != frame[-1].function))
		events &=
			~locks_with_kin(flow, call->drops | (call->callee->api ? call->takes : 0));
	add_events(search, index, flow, events & ~drops, stretch->must);
	add_events(search, index, flow, drops, stretch->must);
}

bool lock_flow_held(struct lock_flow *flow, const struct kernel_chain *chain, GArray *ret)
{
	struct search search = { .held = ret,
				 .first = ret->len,
				 .complete = chain->depth <= FRAMES_MAX };

	frames_init(&search.frames, flow, chain);
	for (unsigned int i = 0; i < search.frames.depth; i++) {
		const struct function *function = search.frames.all[i].function;

		add_frame(&search, i);
		/* What started the idle loop holds nothing, and its code was freed after booting.
		 */
		if (function && function->kind == FUNCTION_NO_RETURN &&
		    function_is_idle(function->symbol.name))
			break;
	}
	return search.complete;
}
