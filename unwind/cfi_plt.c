/*
 * Only some linkers write tables for the PLT, and none on arm64. The ABI says what they would: a
 * stub passes a call on untouched, so the frame is as it is at any function's first instruction.
 */
#include "unwind/cfi_library.h"

#define ARM64_LR 30
#define X86_ENDBR_SIZE 4

struct plt_rule {
	struct cfi_rule rule;
	const struct arch *arch;
};

static enum cfi_step step(const struct cfi_rule *base, const struct registers *regs,
			  const struct stack_copy *stack, struct registers *caller)
{
	const struct arch *arch = ((const struct plt_rule *)base)->arch;
	uint64_t *pc = &caller->values[arch->pc], *sp = &caller->values[arch->sp];
	bool found;

	*caller = *regs;
	caller->known &= base->restores | 1ULL << arch->pc | 1ULL << arch->sp;
	if (arch->machine == EM_AARCH64) {
		found = register_get(regs, ARM64_LR, pc);
	} else {
		found = stack_read(stack, *sp, arch->word_size, pc);
		*sp += arch->word_size;
	}
	return found ? STEP_DONE : STEP_MISSING;
}

struct cfi_rule *plt_find(struct binary *binary, const struct arch *arch, uint64_t address)
{
	struct plt_rule rule = { { step, restored_registers(arch, false) }, arch };
	const struct symbol *stub = NULL;
	uint64_t offset;

	if (binary_address_to_offset(binary, address, &offset))
		stub = symtab_find(binary_functions(binary), offset);
	if (!stub || !g_str_has_suffix(stub->name, "@plt"))
		return NULL;
	/* After its first jump, an x86 stub pushes an argument for the loader. */
	if (arch->machine != EM_AARCH64 && offset - stub->start > X86_ENDBR_SIZE)
		return NULL;
	return g_memdup2(&rule, sizeof(rule));
}
