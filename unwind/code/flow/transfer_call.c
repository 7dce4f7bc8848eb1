/* What a call does to a state: to the registers, the stack and the locks. */
#include <string.h>

#include "unwind/code/flow/pass.h"

/* Callees up to these sizes are followed. Larger ones hardly ever take a lock for their caller. */
#define FOLLOWED_SIZE_MAX 4096
#define SMALL_SIZE_MAX 192

struct calling {
	struct pass *pass;
	unsigned int index;
	struct call call;
	struct value result;
};

static bool holds_a_lock(const struct pass *pass, const struct state *state)
{
	for_each_bit(bit, state->locks.events) {
		if (!flow_event(pass->flow, bit)->drop)
			return true;
	}
	return false;
}

/* Following every callee would mean following most of the kernel. */
static const struct function_flow *summary_of(struct calling *calling, const struct state *state)
{
	struct function *callee = calling->call.callee;
	struct pass *pass = calling->pass;
	const struct function_flow *summary = NULL;
	uint64_t size;

	if (!callee || callee->kind != FUNCTION_PLAIN ||
	    callee->role.classes & (LOCK_HELPER | LOCK_BOUNDARY))
		return NULL;
	size = callee->symbol.end - callee->symbol.start;
	if (size > FOLLOWED_SIZE_MAX)
		return NULL;
	if (pass->levels && (pass->is_root || size <= SMALL_SIZE_MAX || holds_a_lock(pass, state) ||
			     strstr(callee->symbol.name, "lock")))
		summary = pass_summary(pass, callee);
	if (!summary || summary->levels != UINT_MAX)
		pass->flow->levels = pass->levels;
	return summary && summary->outcome_count ? summary : NULL;
}

static void clobber(struct calling *calling, struct state *state)
{
	const struct convention *convention = calling->pass->convention;
	const struct function *callee = calling->call.callee;

	state->flags.value.width = 0;
	state->just_dropped = 0;
	if (callee && callee->kind == FUNCTION_CALLEE_SAVE)
		return;
	for (unsigned int i = 0; i < convention->argument_count; i++)
		state_escape(state, convention, calling->call.arguments[i]);
	state_forget_stack(state, convention, state->escaped);
	for (unsigned int reg = 0; reg < convention->registers; reg++) {
		if (!(convention->preserved >> reg & 1))
			state->regs[reg] = value_of(ORIGIN_UNKNOWN);
	}
}

/* Goes on from the call with a result that is @known to be a constant, or not in some ranges. */
static void come_back(struct calling *calling, struct state *state, struct value known)
{
	state->regs[REG_RESULT] = known.origin == ORIGIN_NONE ? known : calling->result;
	state->regs[REG_RESULT].excluded = known.excluded;
	if (calling->call.tail)
		outcomes_note_exit(calling->pass, state);
	else
		pass_flow_to(calling->pass, calling->index + 1, state);
}

static void apply(struct calling *calling, struct state *state, struct lock_event event,
		  bool doubtful)
{
	event.site = calling->call.end;
	*(event.drop ? &calling->call.drops : &calling->call.takes) |=
		locks_apply(calling->pass, calling->index, state, &event, doubtful);
}

static void call_lock_function(struct calling *calling, struct state *state)
{
	const struct lock_api *api = calling->call.callee->api;
	struct value success = value_of(ORIGIN_UNKNOWN);
	struct state failed;

	if (api->action == ACTION_TRY || api->action == ACTION_TAKE_OR_FAIL) {
		state_copy(&failed, state);
		come_back(calling, &failed,
			  api->action == ACTION_TRY
				  ? value_constant(0)
				  : (struct value){ ORIGIN_UNKNOWN, 8, value_error_exclusions() });
		success = value_constant(api->action == ACTION_TRY);
	}
	if (api->action != ACTION_NONE)
		apply(calling, state,
		      (struct lock_event){ api->type, api->action == ACTION_DROP, api->shared,
					   .lock = calling->call.arguments[0] },
		      false);
	come_back(calling, state, success);
}

/* A callee's lock as its caller sees it. If it cannot, the member's offset still helps. */
static struct value seen_by_caller(const struct calling *calling, struct value result,
				   struct value lock)
{
	const struct convention *convention = calling->pass->convention;

	if (lock.origin == ORIGIN_NONE)
		return lock;
	for (unsigned int i = 0; i < convention->argument_count; i++) {
		if (lock.origin == ORIGIN_ENTRY + (uint32_t)convention->arguments[i])
			return value_plus(calling->call.arguments[i], lock.offset);
	}
	if (lock.origin == result.origin && lock.origin != ORIGIN_UNKNOWN)
		return value_plus(calling->result, lock.offset - result.offset);
	return (struct value){ ORIGIN_UNKNOWN, 8, 0, lock.offset };
}

static void apply_outcome(struct calling *calling, struct state *state,
			  const struct function_flow *summary, const struct outcome *outcome,
			  bool drops)
{
	for_each_bit(bit, outcome->locks.events) {
		struct lock_event event = *flow_event(summary, bit);

		if (event.drop != drops || ++event.nesting == NESTING_MAX)
			continue;
		event.lock = seen_by_caller(calling, outcome->result, event.lock);
		event.callee = summary;
		event.callee_event = bit;
		event.undone = false;
		apply(calling, state, event, outcome->locks.doubtful >> bit & 1);
	}
}

static void call_summarised(struct calling *calling, const struct state *state,
			    const struct function_flow *summary)
{
	struct state after;

	for (unsigned int i = 0; i < summary->outcome_count; i++) {
		const struct outcome *outcome = &summary->outcomes[i];

		state_copy(&after, state);
		apply_outcome(calling, &after, summary, outcome, true);
		apply_outcome(calling, &after, summary, outcome, false);
		come_back(calling, &after,
			  summary->outcome_count > 1 ? outcome->result : value_of(ORIGIN_UNKNOWN));
	}
}

static void note_call(struct pass *pass, unsigned int index, const struct call *call)
{
	struct step *step = &pass->steps[index];
	struct call *known;

	if (!step->record) {
		g_array_append_vals(pass->flow->calls, call, 1);
		step->record = pass->flow->calls->len;
		return;
	}
	known = &g_array_index(pass->flow->calls, struct call, step->record - 1);
	known->takes |= call->takes;
	known->drops |= call->drops;
	for (unsigned int i = 0; i < pass->convention->argument_count; i++)
		known->arguments[i] =
			value_either(pass->flow->origins, known->arguments[i], call->arguments[i]);
}

bool transfer_call(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct calling calling = {
		pass,
		index,
		{ operation->address, operation->address + operation->size,
		  operation->imm ? program_function(pass->program, operation->imm) : NULL,
		  operation->kind == OP_TAIL_CALL },
	};
	const struct function *callee = calling.call.callee;
	const struct function_flow *summary;
	bool goes_on = false;

	for (unsigned int i = 0; i < pass->convention->argument_count; i++)
		calling.call.arguments[i] = state->regs[pass->convention->arguments[i]];
	if (callee && callee->kind == FUNCTION_HOOK) {
		calling.result = state->regs[REG_RESULT];
	} else {
		calling.result = pass_define(pass, index, FROM_CALL,
					     value_constant(calling.call.end), (struct value){ 0 });
		clobber(&calling, state);
	}
	if (callee && callee->api) {
		call_lock_function(&calling, state);
	} else if ((summary = summary_of(&calling, state))) {
		call_summarised(&calling, state, summary);
	} else {
		state->regs[REG_RESULT] = calling.result;
		goes_on = !calling.call.tail;
		if (!goes_on)
			outcomes_note_exit(pass, state);
	}
	if (pass->noting)
		note_call(pass, index, &calling.call);
	return goes_on;
}
