/* libdw finds the rules, and this applies them: its own unwinder falls back to frame pointers. */
#include <dwarf.h>
#include <gelf.h>

#include "unwind/cfi_expression.h"
#include "unwind/cfi_library.h"

/* With the vector registers, which libunwind follows on arm64. */
#define DWARF_REGISTERS_MAX 97

struct libdw_tables {
	struct binary *binary;
	const struct arch *arch;
	Dwarf_CFI *eh_frame, *debug_frame; /* either may be NULL */
	bool sought_debug_frame;
	GPtrArray *frames; /* the rules' Dwarf_Frame */
};

struct libdw_rule {
	struct cfi_rule rule;
	const struct arch *arch;
	uint64_t address;
	Dwarf_Frame *frame;
	int return_column;
};

struct libdw_tables *libdw_open(struct binary *binary, const struct arch *arch)
{
	struct libdw_tables *tables = g_new0(struct libdw_tables, 1);

	tables->binary = binary;
	tables->arch = arch;
	tables->eh_frame = dwarf_getcfi_elf(binary_elf(binary));
	tables->frames = g_ptr_array_new_with_free_func(free);
	return tables;
}

void libdw_close(struct libdw_tables *tables)
{
	g_ptr_array_unref(tables->frames);
	dwarf_cfi_end(tables->eh_frame);
	g_free(tables);
}

/*
 * The value that a register had in the caller. STEP_OUTERMOST if the table calls it undefined,
 * as libdw also does with some preserved registers that the table does not mention.
 */
static enum cfi_step recover(const struct libdw_rule *rule, const struct expression_frame *frame,
			     int number, uint64_t *ret)
{
	Dwarf_Op storage[3], *ops;
	enum cfi_step status;
	size_t count;

	if (dwarf_frame_register(rule->frame, number, storage, &ops, &count))
		return STEP_FAILED;
	if (!count && ops)
		return STEP_OUTERMOST;
	if (!count)
		return register_get(frame->regs, number, ret) ? STEP_DONE : STEP_MISSING;

	status = expression_evaluate(frame, ops, count, ret);
	if (status || ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx)
		return status;
	if (number != rule->return_column && stack_slot_was_popped(frame->stack, *ret))
		return register_get(frame->regs, number, ret) ? STEP_DONE : STEP_MISSING;
	return stack_read(frame->stack, *ret, rule->arch->word_size, ret) ? STEP_DONE
									  : STEP_MISSING;
}

static void restore_registers(const struct libdw_rule *rule, const struct expression_frame *frame,
			      struct registers *caller)
{
	for (uint64_t numbers = rule->rule.restores; numbers; numbers &= numbers - 1) {
		unsigned int number = __builtin_ctzll(numbers);
		uint64_t value;
		enum cfi_step status = recover(rule, frame, number, &value);

		if (status == STEP_DONE)
			register_set(caller, number, value);
		else if (status == STEP_OUTERMOST)
			register_keep(caller, frame->regs, number);
	}
}

static enum cfi_step step(const struct cfi_rule *base, const struct registers *regs,
			  const struct stack_copy *stack, struct registers *caller)
{
	const struct libdw_rule *rule = (const void *)base;
	struct expression_frame frame = { rule->arch, regs, stack, rule->address };
	enum cfi_step status;
	uint64_t pc, sp;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(rule->frame, &ops, &count))
		return STEP_FAILED;
	status = expression_evaluate(&frame, ops, count, &frame.cfa);
	if (!status)
		status = recover(rule, &frame, rule->return_column, &pc);
	if (status)
		return status;
	if (!pc)
		return STEP_OUTERMOST;

	caller->known = 0;
	register_set(caller, rule->arch->pc, pc);
	/* The stack pointer is the frame's address, unless it has a rule, as in longjmp(). */
	register_set(caller, rule->arch->sp,
		     recover(rule, &frame, rule->arch->sp, &sp) == STEP_DONE ? sp : frame.cfa);
	restore_registers(rule, &frame, caller);
	return STEP_DONE;
}

static bool has_debug_frame(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && g_str_has_suffix(name, "debug_frame"))
			return true;
	}
	return false;
}

/* Opening DWARF inflates all of it, so first see that there is something to find. */
static Dwarf_CFI *debug_frame(struct libdw_tables *tables)
{
	struct binary *binary = tables->binary;

	if (!tables->sought_debug_frame &&
	    (has_debug_frame(binary_elf(binary)) || has_debug_frame(binary_debug_elf(binary))))
		tables->debug_frame = dwarf_getcfi(binary_dwarf(binary));
	tables->sought_debug_frame = true;
	return tables->debug_frame;
}

struct cfi_rule *libdw_find(struct libdw_tables *tables, uint64_t address)
{
	struct libdw_rule rule = { .rule.step = step, .arch = tables->arch, .address = address };

	if (dwarf_cfi_addrframe(tables->eh_frame, address, &rule.frame) &&
	    dwarf_cfi_addrframe(debug_frame(tables), address, &rule.frame))
		return NULL;
	g_ptr_array_add(tables->frames, rule.frame);
	rule.return_column = dwarf_frame_info(rule.frame, NULL, NULL, &rule.rule.signal);
	rule.rule.restores = restored_registers(tables->arch, rule.rule.signal);
	return g_memdup2(&rule, sizeof(rule));
}

bool libdw_registers_exist(const struct cfi_rule *base)
{
	const struct libdw_rule *rule = (const void *)base;
	Dwarf_Op storage[3], *ops;
	size_t count;

	for (int number = 0; number < DWARF_REGISTERS_MAX; number++) {
		if (dwarf_frame_register(rule->frame, number, storage, &ops, &count) ||
		    (count && ops->atom == DW_OP_regx && ops->number >= rule->arch->count))
			return false;
	}
	return (unsigned int)rule->return_column < rule->arch->count;
}
