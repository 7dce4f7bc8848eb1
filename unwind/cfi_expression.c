#include "unwind/cfi_expression.h"

#include <dwarf.h>

#include "unwind/cfi_library.h"

struct machine {
	const struct expression_frame *frame;
	enum cfi_step status; /* the first failure sticks */
	unsigned int depth;
	uint64_t values[16];
};

static uint64_t stop(struct machine *machine, enum cfi_step status)
{
	if (machine->status == STEP_DONE)
		machine->status = status;
	return 0;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == G_N_ELEMENTS(machine->values))
		stop(machine, STEP_FAILED);
	else
		machine->values[machine->depth++] =
			machine->frame->arch->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t pop(struct machine *machine)
{
	return machine->depth ? machine->values[--machine->depth] : stop(machine, STEP_FAILED);
}

static uint64_t read_register(struct machine *machine, uint64_t number)
{
	const struct expression_frame *frame = machine->frame;
	uint64_t value;

	if (number == frame->arch->pc)
		return frame->pc;
	if (number < REGISTERS_MAX && register_get(frame->regs, number, &value))
		return value;
	return stop(machine, STEP_MISSING);
}

static uint64_t read_memory(struct machine *machine, uint64_t address)
{
	uint64_t value;

	if (stack_read(machine->frame->stack, address, machine->frame->arch->word_size, &value))
		return value;
	return stop(machine, STEP_MISSING);
}

static uint64_t combine(struct machine *machine, unsigned int atom)
{
	uint64_t right = pop(machine), left = pop(machine);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		return stop(machine, STEP_FAILED);
	}
}

/* These cover what compilers, linkers' PLTs and signal trampolines use. */
static uint64_t operate(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return machine->frame->cfa;
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(machine, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(machine, op->number) + op->number2;
	case DW_OP_regx:
		return read_register(machine, op->number);
	case DW_OP_plus_uconst:
		return pop(machine) + op->number;
	case DW_OP_deref:
		return read_memory(machine, pop(machine));
	case DW_OP_stack_value:
		return pop(machine);
	default:
		return combine(machine, op->atom);
	}
}

enum cfi_step expression_evaluate(const struct expression_frame *frame, const Dwarf_Op *ops,
				  size_t count, uint64_t *ret)
{
	struct machine machine = { frame };

	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_drop)
			pop(&machine);
		else
			push(&machine, operate(&machine, &ops[i]));
	}
	*ret = pop(&machine);
	return machine.status;
}
