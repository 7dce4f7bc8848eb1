/* The DWARF expressions by which unwind tables say where a register was saved. */
#pragma once

#include "unwind/cfi.h"

struct expression_frame {
	const struct arch *arch;
	const struct registers *regs;
	const struct stack_copy *stack;
	uint64_t pc;  /* as linked */
	uint64_t cfa; /* the canonical frame address, once it is known */
};

/** Gives STEP_DONE, STEP_MISSING or, for an operation that it does not know, STEP_FAILED. */
enum cfi_step expression_evaluate(const struct expression_frame *frame, const Dwarf_Op *ops,
				  size_t count, uint64_t *ret);
