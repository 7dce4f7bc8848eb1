/* Follows the first argument of the outermost lock function down to the sampled instruction. */
#include "unwind/code/locks/frames.h"

/* The lock is at each of these registers plus its offset. */
struct holders {
	uint64_t registers;
	int64_t offsets[REG_MACHINE_COUNT];
};

uint64_t lock_flow_registers(unsigned int machine)
{
	const struct convention *convention = convention_find(machine);

	return convention ? convention->sampled : 0;
}

/* From the entry of @flow's function to the instruction at @address. */
static struct holders advance(const struct function_flow *flow, uint64_t address,
			      const struct holders *on_entry)
{
	const struct entry_registers *now = flow ? flow_registers_at(flow, address) : NULL;
	struct holders holders = { 0 };

	for (unsigned int reg = 0; now && reg < REG_MACHINE_COUNT; reg++) {
		uint32_t entry = now->origin[reg] - ORIGIN_ENTRY;

		if (entry < REG_MACHINE_COUNT && on_entry->registers >> entry & 1) {
			holders.registers |= 1ULL << reg;
			holders.offsets[reg] = on_entry->offsets[entry] - now->offset[reg];
		}
	}
	return holders;
}

/* From the entry of @from to that of @to, by whichever of its jumps, or calls too. */
static struct holders advance_by_jump(struct program *program, struct function *from,
				      const struct function *to, bool calls_too,
				      const struct holders *on_entry)
{
	const struct function_flow *flow = function_flow_with_registers(program, from);
	struct holders all = { 0 };
	bool first = true;

	for (unsigned int i = 0; flow && i < flow->calls->len; i++) {
		const struct call *call = flow_call(flow, i);
		struct holders one;

		if ((!call->tail && !calls_too) || call->callee != to)
			continue;
		one = advance(flow, call->address, on_entry);
		all = first ? one : all;
		first = false;
		for_each_bit(reg, all.registers) {
			if (!(one.registers >> reg & 1) || one.offsets[reg] != all.offsets[reg])
				all.registers &= ~(1ULL << reg);
		}
	}
	return all;
}

/* From the entry of the frame at @index to that of the frame below. */
static struct holders advance_by_call(const struct frames *frames, unsigned int index,
				      const struct holders *on_entry)
{
	struct program *program = &frames->flow->program;
	const struct frame *frame = &frames->all[index];
	const struct function_flow *flow =
		frame->function ? function_flow_with_registers(program, frame->function) : NULL;
	const struct call *call = flow ? flow_call_ending_at(flow, frame->ip) : NULL;
	struct holders holders = { 0 };
	struct route route;
	unsigned int routes;

	if (!call || frame->exact)
		return holders;
	holders = advance(flow, call->address, on_entry);
	routes = route_find(program, call->callee, frame[-1].function, &route);
	/* A sampled function that has no frame yet hides its caller. */
	if (!routes && call->callee && index == 1)
		return advance_by_jump(program, call->callee, frame[-1].function, true, &holders);
	/* Unknown jumps keep the callee-saved registers. A frame that the chain skipped does not.
	 */
	if (routes != 1)
		holders.registers &= routes || !call->callee ? program->convention->preserved : 0;
	for (unsigned int i = 1; routes == 1 && i < route.length; i++)
		holders = advance_by_jump(program, route.functions[i - 1], route.functions[i],
					  false, &holders);
	return holders;
}

static bool choose_register(const struct convention *convention, const struct holders *holders,
			    struct lock_address *ret)
{
	if (!(holders->registers & convention->sampled))
		return false;
	ret->reg = __builtin_ctzll(holders->registers & convention->sampled);
	ret->offset = holders->offsets[ret->reg];
	return true;
}

/* In a wrapper's own code, once it has worked out where its lock is. */
static bool address_in_wrapper(const struct frames *frames, struct lock_address *ret)
{
	struct program *program = &frames->flow->program;
	const struct function_flow *flow =
		frames_wrapper(frames)
			? NULL
			: function_flow_with_registers(program, frames->all[0].function);
	const struct entry_registers *now =
		flow ? flow_registers_at(flow, frames->all[0].ip) : NULL;
	struct holders holders = { 0 };
	struct lock_event lock;

	if (!now || !wrapped_lock(program, flow, frames->all[0].ip, &lock))
		return false;
	*ret = (struct lock_address){ -1, (int64_t)lock.lock.offset, lock.type };
	if (lock.lock.origin <= ORIGIN_UNKNOWN)
		return lock.lock.origin == ORIGIN_NONE && is_kernel_address(lock.lock.offset);
	for (unsigned int reg = 0; reg < REG_MACHINE_COUNT; reg++) {
		holders.registers |= (uint64_t)(now->origin[reg] == lock.lock.origin) << reg;
		holders.offsets[reg] = (int64_t)(lock.lock.offset - now->offset[reg]);
	}
	return choose_register(program->convention, &holders, ret);
}

bool lock_flow_address(struct lock_flow *flow, const struct kernel_chain *chain,
		       struct lock_address *ret)
{
	const struct convention *convention = flow->program.convention;
	struct holders holders = { 1ULL << convention->arguments[0] };
	const struct call *call;
	struct frames frames;
	struct route route;
	int index;

	frames_init(&frames, flow, chain);
	index = frames_lock_function(&frames);
	if (index < 0)
		return address_in_wrapper(&frames, ret);
	if (!frames.all[index].function->api || !frames.all[0].function)
		return false;
	ret->type = frames.all[index].function->api->type;
	for (unsigned int i = index; i && holders.registers; i--)
		holders = advance_by_call(&frames, i, &holders);
	holders = advance(function_flow_with_registers(&flow->program, frames.all[0].function),
			  chain->ips[0], &holders);
	if (choose_register(convention, &holders, ret))
		return true;
	call = frame_call(&frames, index + 1);
	if (!call || !call->callee || !call->callee->api ||
	    call->arguments[0].origin != ORIGIN_NONE ||
	    !route_find(&flow->program, call->callee, frames.all[index].function, &route))
		return false;
	ret->reg = -1;
	ret->offset = (int64_t)call->arguments[0].offset;
	return is_kernel_address(call->arguments[0].offset);
}
