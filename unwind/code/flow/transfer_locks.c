/* What taking and dropping a lock do to a state, and how inlined locks are recognised. */
#include "unwind/code/flow/pass.h"

/* The words of a queued spinlock and a queued rwlock. */
#define SPIN_LOCKED 1
#define WRITE_LOCKED 0xff
#define READER_BIAS 0x200

enum likeness {
	UNLIKE,
	MAYBE_ALIKE, /* one is a pointer to a lock, which could be anywhere */
	SAME_MEMBER,
	SAME_LOCK,
};

static enum likeness likeness(const struct pass *pass, struct value a, struct value b)
{
	if (value_alike(pass->flow->origins, a, b))
		return SAME_LOCK;
	if (a.origin == b.origin && a.origin != ORIGIN_UNKNOWN)
		return UNLIKE;
	if (a.offset == b.offset)
		return SAME_MEMBER;
	return a.offset && b.offset ? UNLIKE : MAYBE_ALIKE;
}

/* One instruction unlocks both a spinlock and an rwlock that was taken for writing. */
static bool same_type(const struct lock_event *a, const struct lock_event *b)
{
	const struct lock_event *drop = a->drop ? a : b, *take = a->drop ? b : a;

	return a->type == b->type || (drop->drop && drop->inlined && !drop->shared &&
				      take->type == LOCK_TYPE_RWLOCK && !take->shared);
}

/* The one among @candidates that is most like @event, if it is at least @least so. Else -1. */
static int find_event(const struct pass *pass, uint64_t candidates, const struct lock_event *event,
		      bool drop, enum likeness least)
{
	int best = -1;

	for_each_bit(bit, candidates) {
		const struct lock_event *known = flow_event(pass->flow, bit);
		enum likeness like;

		if (known->drop != drop || !same_type(known, event))
			continue;
		like = likeness(pass, known->lock, event->lock);
		if (like >= least) {
			least = like;
			best = (int)bit;
		}
	}
	return best;
}

/* Taking one lock in several places is one event, which keeps the states few. */
static int event_index(struct pass *pass, unsigned int index, const struct lock_event *event)
{
	void *key = GUINT_TO_POINTER(index * EVENTS_MAX + event->callee_event);
	int found = GPOINTER_TO_INT(g_hash_table_lookup(pass->event_at, key)) - 1;
	GArray *events = pass->flow->events;

	for (unsigned int i = 0; found < 0 && i < events->len; i++) {
		const struct lock_event *known = flow_event(pass->flow, i);

		if (known->type == event->type && known->drop == event->drop &&
		    known->shared == event->shared && known->callee == event->callee &&
		    known->callee_event == event->callee_event &&
		    value_equal(known->lock, event->lock) && event->lock.origin != ORIGIN_UNKNOWN &&
		    (!event->callee || event->lock.origin == ORIGIN_NONE))
			found = (int)i;
	}
	if (found < 0 && events->len < EVENTS_MAX) {
		found = (int)events->len;
		g_array_append_vals(events, event, 1);
		flow_event(pass->flow, found)->kin = 1ULL << found;
		flow_event(pass->flow, found)->every = (struct value){ 0 };
	}
	g_hash_table_insert(pass->event_at, key, GINT_TO_POINTER(found + 1));
	return found;
}

uint64_t locks_with_kin(const struct function_flow *flow, uint64_t events)
{
	uint64_t all = 0;

	for_each_bit(bit, events)
		all |= flow_event(flow, bit)->kin;
	return all;
}

static void make_kin(struct function_flow *flow, uint64_t events)
{
	events = locks_with_kin(flow, events);
	for_each_bit(bit, events)
		flow_event(flow, bit)->kin = events;
}

/* Each path may unlock the caller's lock by itself, and read the pointer to it anew. */
static void relate_drop(struct pass *pass, unsigned int index)
{
	uint64_t others = (UINT64_MAX >> (EVENTS_MAX - pass->flow->events->len)) ^ 1ULL << index;
	const struct lock_event *drop = flow_event(pass->flow, index);

	for_each_bit(bit, others) {
		const struct lock_event *other = flow_event(pass->flow, bit);

		if (other->drop && other->type == drop->type &&
		    likeness(pass, other->lock, drop->lock) == SAME_LOCK)
			make_kin(pass->flow, 1ULL << index | 1ULL << bit);
	}
}

static uint64_t begin_event(struct pass *pass, unsigned int index, struct state *state,
			    const struct lock_event *event, bool doubtful)
{
	int found = event_index(pass, index, event);
	uint64_t bit = found < 0 ? 0 : 1ULL << found;
	struct lock_event *known;

	if (!bit)
		return 0;
	known = flow_event(pass->flow, found);
	known->lock = event->lock;
	if (event->drop && !pass->noting)
		relate_drop(pass, found);
	if (pass->noting)
		known->every = value_either(pass->flow->origins, known->every, event->lock);
	/* The call of an inlined lock's slow path is where its waiters are. */
	if (known->inlined && !event->inlined) {
		known->inlined = false;
		known->site = event->site;
	}
	if (!doubtful)
		state->locks.doubtful &= ~bit;
	else if (!(state->locks.events & bit))
		state->locks.doubtful |= bit;
	state->locks.events |= bit;
	return bit;
}

/* What one instruction ends on different paths is one lock to the code between. */
static void note_ending(struct pass *pass, unsigned int index, const struct lock_event *event,
			unsigned int ended)
{
	void *key = GUINT_TO_POINTER(~(index * EVENTS_MAX + event->callee_event));
	unsigned int before = GPOINTER_TO_UINT(g_hash_table_lookup(pass->event_at, key));

	flow_event(pass->flow, ended)->undone = true;
	pass->steps[index].ahead |= 1ULL << ended;
	if (before)
		make_kin(pass->flow, 1ULL << ended | 1ULL << (before - 1));
	else
		g_hash_table_insert(pass->event_at, key, GUINT_TO_POINTER(ended + 1));
}

uint64_t locks_apply(struct pass *pass, unsigned int index, struct state *state,
		     const struct lock_event *event, bool doubtful)
{
	struct lock_set *locks = &state->locks;
	/* When in doubt, drop: a missed holder is better than a false one. */
	int undone = find_event(pass, locks->events, event, !event->drop,
				event->drop && !doubtful ? MAYBE_ALIKE : SAME_MEMBER);
	uint64_t bit;

	if (!event->drop && !doubtful)
		state_assume_pointer(state, event->lock);
	/* What a callee only may drop is passed up one level, like what it only may take. */
	if (undone < 0)
		return event->drop && doubtful && event->nesting > 1
			       ? 0
			       : begin_event(pass, index, state, event, doubtful);
	bit = 1ULL << undone;
	note_ending(pass, index, event, undone);
	if (doubtful && !(locks->doubtful & bit)) {
		locks->doubtful |= bit;
	} else {
		locks->events &= ~bit;
		locks->doubtful &= ~bit;
	}
	return bit;
}

void locks_clear(struct pass *pass, unsigned int index, struct state *state, struct value address)
{
	struct lock_event event = { LOCK_TYPE_SPINLOCK, true, .inlined = true, .lock = address };
	int held = find_event(pass, state->locks.events, &event, false, SAME_LOCK);

	if (held >= 0) {
		note_ending(pass, index, &event, held);
		state->locks.events &= ~(1ULL << held);
		state->locks.doubtful &= ~(1ULL << held);
	}
}

/* On the path where it finds the word free, it has the lock. */
static bool transfer_exchange(struct pass *pass, unsigned int index, struct state *state,
			      struct lock_event *event)
{
	const struct operation *exchange = pass_operation(pass, index);
	struct value old =
		pass_define(pass, index, FROM_OPAQUE, (struct value){ 0 }, (struct value){ 0 });
	struct value stored = state_get(state, exchange->other);
	bool expects_free = value_is(state_get(state, exchange->dst), 0, 4);
	struct state failed;

	state_set(state, exchange->dst, old);
	if (!expects_free ||
	    (!value_is(stored, SPIN_LOCKED, 4) && !value_is(stored, WRITE_LOCKED, 4)))
		return true;
	state_copy(&failed, state);
	state_assume(&failed, &(struct flags){ old, 0, 4 }, IF_NOT_EQUAL);
	pass_flow_to(pass, index + 1, &failed);
	state_set(state, exchange->dst, value_constant(0));
	event->type = value_is(stored, SPIN_LOCKED, 4) ? LOCK_TYPE_SPINLOCK : LOCK_TYPE_RWLOCK;
	locks_apply(pass, index, state, event, false);
	return true;
}

/* Looks back from the operation at @index, as far as only one path leads there. */
static void find_unlock(const struct pass *pass, unsigned int index, struct irq_unlock *ret)
{
	uint64_t written = 0;

	for (; index && !pass_operation(pass, index)->joins; index--) {
		const struct operation *before = pass_operation(pass, index - 1);

		if (before->kind == OP_RELEASE_STORE || before->kind == OP_RELEASE_ADD) {
			ret->unlock = before->address;
			ret->reg = before->src;
			ret->reg_kept = !(written >> before->src & 1);
			return;
		}
		if (before->kind != OP_NOTHING && before->kind < OP_STORE)
			written |= 1ULL << before->dst;
	}
}

static void note_irq_unlock(struct pass *pass, unsigned int index, const struct state *state)
{
	const struct operation *enable = pass_operation(pass, index);
	struct irq_unlock unlock = { enable->address + enable->size };

	if (!pass->noting || !state->just_dropped || pass->steps[index].record)
		return;
	unlock.event = __builtin_ctzll(state->just_dropped);
	find_unlock(pass, index, &unlock);
	g_array_append_val(pass->flow->irq_unlocks, unlock);
	pass->steps[index].record = pass->flow->irq_unlocks->len;
}

bool transfer_inlined_lock(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct value operand = state_get(state, operation->other);
	struct lock_event event = {
		LOCK_TYPE_RWLOCK,
		.drop = operation->kind == OP_RELEASE_ADD || operation->kind == OP_RELEASE_STORE,
		.shared = operation->kind == OP_ACQUIRE_ADD || operation->kind == OP_RELEASE_ADD,
		.inlined = true,
		.site = operation->address + operation->size,
		.lock = state_get(state, operation->src),
	};
	uint64_t changed;

	if (operation->kind == OP_ENABLE_IRQS)
		note_irq_unlock(pass, index, state);
	state->just_dropped = 0;
	if (operation->kind == OP_ACQUIRE_EXCHANGE)
		return transfer_exchange(pass, index, state, &event);
	if (operation->kind == OP_RELEASE_STORE && value_is(operand, 0, 1))
		event.type = LOCK_TYPE_SPINLOCK;
	else if (!event.shared || !value_is(operand, event.drop ? -READER_BIAS : READER_BIAS, 4))
		return true;
	changed = locks_apply(pass, index, state, &event, false);
	state->just_dropped = event.drop ? changed : 0;
	return true;
}
