#include <elf.h>

#include "unwind/code/instruction_set.h"

static const struct instruction_set {
	unsigned int machine;
	cs_arch arch;
	cs_mode mode;
	void (*describe)(csh capstone, const cs_insn *insn, struct instruction *ret);
} sets[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, x86_64_describe },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM, arm64_describe },
};

void instruction_accept(struct instruction *ret, const cs_insn *insn)
{
	ret->decoded = true;
	ret->size = insn->size;
	g_snprintf(ret->text, sizeof(ret->text), "%-7s %s", insn->mnemonic, insn->op_str);
	g_strchomp(ret->text);
}

static GArray *decode_all(const struct instruction_set *set, csh capstone, const uint8_t *code,
			  size_t size, uint64_t address)
{
	GArray *instructions = g_array_new(false, false, sizeof(struct instruction));
	cs_insn *insn = cs_malloc(capstone);

	for (size_t offset = 0; offset < size;) {
		struct instruction next = { address + offset,
					    .size = MIN(size - offset, INSTRUCTION_MAX) };
		const uint8_t *bytes = memcpy(next.bytes, code + offset, next.size);
		bool known = cs_disasm_iter(capstone, &bytes, &(size_t){ next.size },
					    &(uint64_t){ next.address }, insn);

		set->describe(capstone, known ? insn : NULL, &next);
		g_array_append_val(instructions, next);
		offset += next.size;
	}
	cs_free(insn, 1);
	return instructions;
}

GArray *disassemble(unsigned int machine, enum syntax syntax, const void *code, size_t size,
		    uint64_t address, GError **error)
{
	const struct instruction_set *set = NULL;
	GArray *instructions;
	csh capstone;

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
		if (sets[i].machine == machine)
			set = &sets[i];
	}
	if (!set || cs_open(set->arch, set->mode, &capstone)) {
		fail(error, "only x86-64 and arm64 code can be disassembled");
		return NULL;
	}
	cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
	if (set->arch == CS_ARCH_X86 && syntax == SYNTAX_ATT)
		cs_option(capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	instructions = decode_all(set, capstone, code, size, address);
	cs_close(&capstone);
	return instructions;
}

static int compare_address(const void *key, const void *element)
{
	const struct instruction *instruction = element;
	uint64_t address = *(const uint64_t *)key;

	if (address < instruction->address)
		return -1;
	return address - instruction->address >= instruction->size;
}

int instruction_at(const GArray *instructions, uint64_t address)
{
	const struct instruction *all = (const void *)instructions->data, *found;

	if (!instructions->len)
		return -1;
	found = bsearch(&address, all, instructions->len, sizeof(*all), compare_address);
	return found ? found - all : -1;
}
