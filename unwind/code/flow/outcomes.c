/* Sums up what a function leaves taken or dropped, and weeds out what no real path does. */
#include <string.h>

#include "unwind/code/flow/pass.h"

#define SWEEPS_MAX 32

static bool is_address(const struct function_flow *flow, struct value value)
{
	for (unsigned int depth = 0;
	     depth < SWEEPS_MAX && origin_at(flow->origins, value.origin)->kind == FROM_EITHER;
	     depth++)
		value = origin_at(flow->origins, value.origin)->a;
	return origin_at(flow->origins, value.origin)->kind == FROM_SUM && value.width == 8;
}

void outcomes_note_exit(struct pass *pass, const struct state *state)
{
	struct outcome exit = { state->locks, state->regs[REG_RESULT] };

	if (!pass->noting)
		return;
	pass->flow->result = value_either(pass->flow->origins, pass->flow->result, exit.result);
	/* Like pte_offset_map_lock(), it returns the address of what it has locked, or NULL. */
	if (exit.locks.events && exit.result.width == 8 && is_address(pass->flow, exit.result))
		exit.result.excluded |= value_pointer_exclusions();
	g_array_append_val(pass->exits, exit);
}

/*
 * One event stands for its kin. A lock that a callee only may have left is not passed on, or every
 * caller up to the system call would seem to hold it.
 */
static struct lock_set exported(const struct function_flow *flow, struct lock_set locks)
{
	struct lock_set set = { 0 };

	for_each_bit(bit, locks.events) {
		const struct lock_event *event = flow_event(flow, bit);
		bool doubtful = locks.doubtful >> bit & 1;

		if (doubtful && !event->drop)
			continue;
		set.events |= event->kin & -event->kin;
		set.doubtful |= doubtful ? event->kin & -event->kin : 0;
	}
	return set;
}

static void merge_outcome(struct outcome *into, const struct outcome *other)
{
	into->locks.doubtful |= other->locks.doubtful | (into->locks.events ^ other->locks.events);
	into->locks.events |= other->locks.events;
	if (!value_equal(into->result, other->result))
		into->result = (struct value){ ORIGIN_UNKNOWN, 8, into->result.excluded };
	into->result.excluded &= other->result.excluded;
}

static void add_outcome(struct function_flow *flow, struct outcome outcome)
{
	for (unsigned int i = flow->outcome_count; i--;) {
		const struct outcome *known = &flow->outcomes[i];

		if (flow->outcome_count < OUTCOMES_MAX &&
		    exclusions_disjoint(known->result.excluded, outcome.result.excluded) &&
		    memcmp(&known->locks, &outcome.locks, sizeof(outcome.locks)) != 0)
			continue;
		merge_outcome(&outcome, known);
		flow->outcomes[i] = flow->outcomes[--flow->outcome_count];
		i = flow->outcome_count;
	}
	flow->outcomes[flow->outcome_count++] = outcome;
}

/* Spreads step->ahead backwards. False if that takes too long. */
static bool find_endings_ahead(struct pass *pass)
{
	bool changed = true;

	for (unsigned int sweep = 0; changed && sweep < SWEEPS_MAX; sweep++) {
		changed = false;
		for (unsigned int i = pass->operations->len; i--;) {
			const struct operation *operation = pass_operation(pass, i);
			uint64_t ahead = pass->steps[i].ahead;

			if (operation->kind >= OP_BRANCH && operation->kind <= OP_JUMP)
				ahead |= pass->steps[operation->jump].ahead;
			if (operation->kind < OP_JUMP || operation->kind == OP_CALL)
				ahead |= pass->steps[i + 1].ahead;
			changed |= ahead != pass->steps[i].ahead;
			pass->steps[i].ahead = ahead;
		}
	}
	return !changed;
}

/*
 * `if (locked) unlock()` lets the pass see paths that take a lock and keep it, where it cannot
 * follow the condition. Past the last unlock, those are the only ones that hold it.
 */
static void forget_leaks(struct pass *pass)
{
	const struct function_flow *flow = pass->flow;
	uint64_t undone = 0, kept = 0;

	for (unsigned int i = 0; i < flow->events->len; i++) {
		const struct lock_event *event = flow_event(flow, i);

		if (!event->drop && event->undone)
			undone |= event->kin;
	}
	for (unsigned int i = 0; i < flow->outcome_count; i++)
		kept |= flow->outcomes[i].locks.events & ~flow->outcomes[i].locks.doubtful;
	undone &= ~locks_with_kin(flow, kept);
	if (undone && !find_endings_ahead(pass))
		undone = 0;
	for (struct step *step = pass->steps; step < pass->steps + pass->operations->len; step++)
		step->may &= ~undone | step->must | locks_with_kin(flow, step->ahead);
}

static bool is_undone(const struct function_flow *flow, uint64_t events)
{
	for_each_bit(bit, events) {
		if (flow_event(flow, bit)->undone)
			return true;
	}
	return false;
}

/* Such a path is no way to return holding, and an unlock on one that never locked is no drop. */
static uint64_t spurious_events(const struct function_flow *flow, uint64_t doubtful)
{
	uint64_t spurious = 0;

	for_each_bit(bit, doubtful) {
		const struct lock_event *drop = flow_event(flow, bit);

		if (!drop->drop && is_undone(flow, drop->kin))
			spurious |= drop->kin;
		for (unsigned int i = 0; drop->drop && i < flow->events->len; i++) {
			const struct lock_event *take = flow_event(flow, i);

			if (!take->drop && take->undone && take->type == drop->type &&
			    take->site != drop->site &&
			    (take->lock.offset == drop->lock.offset || !drop->lock.offset))
				spurious |= drop->kin;
		}
	}
	return spurious;
}

static void sum_up(struct pass *pass, uint64_t ignored)
{
	struct function_flow *flow = pass->flow;

	flow->outcome_count = 0;
	for (unsigned int i = 0; i < pass->exits->len; i++) {
		struct outcome exit = g_array_index(pass->exits, struct outcome, i);

		exit.locks.events &= ~ignored;
		exit.locks = exported(flow, exit.locks);
		add_outcome(flow, exit);
	}
	if (flow->outcome_count == 1 && !flow->outcomes[0].locks.events)
		flow->outcome_count = 0;
}

void outcomes_finish(struct pass *pass)
{
	uint64_t doubtful = 0, spurious;

	sum_up(pass, 0);
	for (unsigned int i = 0; i < pass->flow->outcome_count; i++)
		doubtful |= pass->flow->outcomes[i].locks.doubtful;
	spurious = spurious_events(pass->flow, doubtful);
	if (spurious)
		sum_up(pass, spurious);
	forget_leaks(pass);
}
