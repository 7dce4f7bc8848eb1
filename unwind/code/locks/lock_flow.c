#include <elf.h>

#include "unwind/code/locks/frames.h"

const char *lock_unnamed_reason(enum lock_unnamed reason)
{
	static const char *const reasons[LOCK_UNNAMED_REASONS] = {
		[LOCK_NAMED] = "named",
		[LOCK_UNNAMED_NO_CODE] = "its caller's code could not be followed",
		[LOCK_UNNAMED_NO_TYPES] = "no BTF",
		[LOCK_UNNAMED_NO_CALL] = "no direct call leads to it",
		[LOCK_UNNAMED_ARGUMENT] = "passed in by a caller that is not known",
		[LOCK_UNNAMED_UNTYPED] = "reached through an untyped pointer",
		[LOCK_UNNAMED_GLOBAL] = "a global without a symbol",
		[LOCK_UNNAMED_SEVERAL] = "a different lock on different paths",
	};

	return reason < LOCK_UNNAMED_REASONS ? reasons[reason] : "unknown";
}

struct lock_flow *lock_flow_create(const struct kernel_code *code)
{
	g_autofree struct lock_flow *flow = g_new0(struct lock_flow, 1);

	if (!program_init(&flow->program, code))
		return NULL;
	flow->owners = g_hash_table_new(NULL, NULL);
	flow->answers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					      (GDestroyNotify)g_bytes_unref, g_free);
	flow->names = g_string_chunk_new(4096);
	return g_steal_pointer(&flow);
}

void lock_flow_destroy(struct lock_flow *flow)
{
	if (!flow)
		return;
	g_string_chunk_free(flow->names);
	g_hash_table_destroy(flow->answers);
	g_hash_table_destroy(flow->owners);
	function_flows_destroy(&flow->program);
	program_deinit(&flow->program);
	g_free(flow);
}

/* Whether the call of frame number @index is known not to lead to the frame below. */
static bool leads_elsewhere(const struct frames *frames, unsigned int index, struct route *ret)
{
	const struct function_flow *flow = frame_flow(frames, index, 0);
	const struct call *call = frame_call(frames, index);
	struct program *program = &frames->flow->program;

	ret->length = 0;
	if (!call)
		return flow && flow_stretch_at(flow, frames->all[index].ip - 1);
	if (!call->callee ||
	    route_find(program, call->callee, frames->all[index - 1].function, ret))
		return false;
	/* It may have got there by a jump through a pointer. */
	flow = function_flow(program, call->callee, 0);
	for (unsigned int i = 0; flow && i < flow->calls->len; i++) {
		if (flow_call(flow, i)->tail && !flow_call(flow, i)->callee)
			return false;
	}
	return flow;
}

struct lock_call lock_flow_call(struct lock_flow *flow, const struct kernel_chain *chain)
{
	struct lock_call call = { .parent = chain->parent };
	struct frames frames;
	struct route route;

	frames_init(&frames, flow, chain);
	if (!frames.parent || frames.parent >= frames.depth ||
	    !frames.all[frames.parent - 1].function)
		return (struct lock_call){ 0 };
	call.wrong = leads_elsewhere(&frames, frames.parent, &route);
	if (call.wrong)
		call.parent = frames_chain_index(
			&frames, frames_true_caller(&frames, frames.parent,
						    frames.all[frames.parent - 1].function));
	else if (route.length > 1 && !(route.functions[0]->role.classes & (LOCK_SPIN | LOCK_SLEEP)))
		call.via = route.functions[0]->symbol.start;
	return call;
}

bool lock_flow_irq_unlock(struct lock_flow *flow, const struct kernel_chain *chain,
			  struct lock_identity *ret)
{
	const struct function_flow *leaf;
	const struct irq_unlock *unlock;
	struct frames frames;

	if (flow->program.code.machine != EM_AARCH64)
		return false;
	frames_init(&frames, flow, chain);
	leaf = frame_flow(&frames, 0, 0);
	unlock = leaf ? flow_irq_unlock_at(leaf, chain->ips[0]) : NULL;
	if (unlock)
		*ret = event_identity(&frames, 0, leaf, unlock->event, chain->ips[0]);
	return unlock;
}

bool code_follows_irq_enable(const struct kernel_code *code, uint64_t address)
{
	uint8_t word[4];
	struct code_part part = { address - sizeof(word), address, word };
	struct decoded decoded = { 0 };

	if (code->machine != EM_AARCH64 ||
	    !code->read(code->context, part.start, word, sizeof(word)))
		return false;
	arm64_operations(NULL, &part, part.start, &decoded);
	return decoded.count && decoded.operations[0].kind == OP_ENABLE_IRQS;
}
