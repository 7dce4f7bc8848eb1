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

/* From @call in the frame at @index to the entry of the frame below. */
static struct holders enter_callee(const struct frames *frames, unsigned int index,
				   const struct call *call, struct holders holders)
{
	struct program *program = &frames->flow->program;
	struct function *below = frames->all[index - 1].function;
	struct route route;
	unsigned int routes = route_find(program, call->callee, below, &route);

	/* A sampled function that has no frame yet hides its caller. */
	if (!routes && call->callee && index == 1)
		return advance_by_jump(program, call->callee, below, true, &holders);
	/* Unknown jumps keep the callee-saved registers. A frame that the chain skips does not. */
	if (routes != 1)
		holders.registers &= routes || !call->callee ? program->convention->preserved : 0;
	for (unsigned int i = 1; routes == 1 && i < route.length; i++)
		holders = advance_by_jump(program, route.functions[i - 1], route.functions[i],
					  false, &holders);
	return holders;
}

static const struct function_flow *registers_of(const struct frames *frames, unsigned int index)
{
	struct function *function = frames->all[index].function;

	return function ? function_flow_with_registers(&frames->flow->program, function) : NULL;
}

/* From the entry of the frame at @index to the sampled instruction. */
static struct holders advance_to_leaf(const struct frames *frames, unsigned int index,
				      struct holders holders)
{
	for (; index && holders.registers; index--) {
		const struct frame *frame = &frames->all[index];
		const struct function_flow *flow = registers_of(frames, index);
		const struct call *call = flow ? flow_call_ending_at(flow, frame->ip) : NULL;

		if (!call || frame->exact)
			return (struct holders){ 0 };
		holders = enter_callee(frames, index, call, advance(flow, call->address, &holders));
	}
	return advance(registers_of(frames, 0), frames->all[0].ip, &holders);
}

/* The registers that differ from the lock, which is @origin plus @offset, by a constant. */
static struct holders sharing_origin(const struct entry_registers *now, uint32_t origin,
				     uint64_t offset)
{
	struct holders holders = { 0 };

	for (unsigned int reg = 0; origin > ORIGIN_UNKNOWN && reg < REG_MACHINE_COUNT; reg++) {
		holders.registers |= (uint64_t)(now->origin[reg] == origin) << reg;
		holders.offsets[reg] = (int64_t)(offset - now->offset[reg]);
	}
	return holders;
}

static bool choose_register(const struct convention *convention, struct holders holders,
			    struct lock_address *ret)
{
	if (!(holders.registers & convention->sampled))
		return false;
	ret->reg = __builtin_ctzll(holders.registers & convention->sampled);
	ret->offset = holders.offsets[ret->reg];
	return true;
}

/* In a wrapper's own code, once it has worked out where its lock is. */
static bool address_in_wrapper(const struct frames *frames, struct lock_address *ret)
{
	struct program *program = &frames->flow->program;
	const struct function_flow *flow = frames_wrapper(frames) ? NULL : registers_of(frames, 0);
	const struct entry_registers *now =
		flow ? flow_registers_at(flow, frames->all[0].ip) : NULL;
	struct lock_event lock;

	if (!now || !wrapped_lock(program, flow, frames->all[0].ip, &lock))
		return false;
	*ret = (struct lock_address){ -1, (int64_t)lock.lock.offset, lock.type };
	if (lock.lock.origin == ORIGIN_NONE)
		return is_kernel_address(lock.lock.offset);
	return choose_register(program->convention,
			       sharing_origin(now, lock.lock.origin, lock.lock.offset), ret);
}

static bool address_after_unlock(const struct frames *frames, struct lock_address *ret)
{
	const struct function_flow *flow = registers_of(frames, 0);
	const struct irq_unlock *irqs = flow ? flow_irq_unlock_at(flow, frames->all[0].ip) : NULL;
	const struct entry_registers *then = irqs ? flow_registers_at(flow, irqs->unlock) : NULL;
	const struct entry_registers *now = then ? flow_registers_at(flow, irqs->address) : NULL;

	if (!now || irqs->reg >= REG_MACHINE_COUNT)
		return false;

	const struct lock_event *event = flow_event(flow, irqs->event);

	*ret = (struct lock_address){ -1, (int64_t)event->lock.offset, event->type };
	if (event->lock.origin == ORIGIN_NONE)
		return is_kernel_address(event->lock.offset);

	struct holders holders =
		sharing_origin(now, then->origin[irqs->reg], then->offset[irqs->reg]);

	if (irqs->reg_kept) {
		holders.registers |= 1ULL << irqs->reg;
		holders.offsets[irqs->reg] = 0;
	}
	return choose_register(frames->flow->program.convention, holders, ret);
}

static bool address_from_entry(const struct frames *frames, unsigned int index,
			       struct lock_address *ret)
{
	const struct convention *convention = frames->flow->program.convention;
	struct holders first_argument = { 1ULL << convention->arguments[0] };

	return choose_register(convention, advance_to_leaf(frames, index, first_argument), ret);
}

/* Lock code forgets the address when it is done, but its caller often keeps it for the unlock. */
static bool address_from_call(const struct frames *frames, unsigned int index,
			      const struct call *call, struct lock_address *ret)
{
	const struct convention *convention = frames->flow->program.convention;
	unsigned int first = convention->arguments[0];

	*ret = (struct lock_address){ -1, (int64_t)call->arguments[0].offset,
				      call->callee->api->type ?: ret->type };
	if (call->arguments[0].origin == ORIGIN_NONE)
		return is_kernel_address(call->arguments[0].offset);

	const struct function_flow *flow = registers_of(frames, index);
	const struct entry_registers *now = flow ? flow_registers_at(flow, call->address) : NULL;
	struct holders holders = { 0 };

	if (now)
		holders = sharing_origin(now, now->origin[first], now->offset[first]);
	holders.registers |= 1ULL << first;
	holders = enter_callee(frames, index, call, holders);
	return choose_register(convention, advance_to_leaf(frames, index - 1, holders), ret);
}

bool lock_flow_address(struct lock_flow *flow, const struct kernel_chain *chain,
		       struct lock_address *ret)
{
	struct frames frames;
	struct route route;

	frames_init(&frames, flow, chain);

	int index = frames_lock_function(&frames);

	if (!frames.parent)
		return frames.depth && address_after_unlock(&frames, ret);
	if (index < 0)
		return address_in_wrapper(&frames, ret);

	struct function *outermost = frames.all[index].function;

	if (!outermost->api)
		return false;

	/* What is only jumped to may get a part of the lock, as the rt_mutex in an rwsem. */
	bool is_inner = outermost->api->action == ACTION_NONE;

	ret->type = outermost->api->type;
	if (!is_inner && address_from_entry(&frames, index, ret))
		return true;

	const struct call *call = frame_call(&frames, index + 1);

	if (call && call->callee && call->callee->api &&
	    route_find(&flow->program, call->callee, outermost, &route))
		return address_from_call(&frames, index + 1, call, ret);
	return is_inner && ret->type && address_from_entry(&frames, index, ret);
}
