#include <string.h>

#include "unwind/code/flow/operation.h"
#include "unwind/code/instruction_set.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	GENERAL_REGISTERS = 16
};

/* One more than the DWARF number of the register that each name is the low part of. */
#define PARTS(n, a, b, c, d)                                                       \
	[X86_REG_##a] = (n) + 1, [X86_REG_##b] = (n) + 1, [X86_REG_##c] = (n) + 1, \
	[X86_REG_##d] = (n) + 1
#define NUMBERED(n) PARTS(n, R##n, R##n##D, R##n##W, R##n##B)
/* clang-format off */
static const uint8_t whole_registers[X86_REG_ENDING] = {
	PARTS(0, RAX, EAX, AX, AL),  PARTS(1, RDX, EDX, DX, DL),  PARTS(2, RCX, ECX, CX, CL),
	PARTS(3, RBX, EBX, BX, BL),  PARTS(4, RSI, ESI, SI, SIL), PARTS(5, RDI, EDI, DI, DIL),
	PARTS(6, RBP, EBP, BP, BPL), PARTS(7, RSP, ESP, SP, SPL),
	NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11),
	NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
};

/* By the low four bits of the opcode of jcc, setcc and cmovcc. */
static const uint8_t conditions[16] = {
	IF_UNKNOWN, IF_UNKNOWN,   IF_BELOW,       IF_NOT_BELOW,
	IF_EQUAL,   IF_NOT_EQUAL, IF_NOT_ABOVE,   IF_ABOVE,
	IF_SIGN,    IF_NOT_SIGN,  IF_UNKNOWN,     IF_UNKNOWN,
	IF_LESS,    IF_NOT_LESS,  IF_NOT_GREATER, IF_GREATER,
};
/* clang-format on */

struct translation {
	csh capstone;
	const cs_insn *insn;
	const cs_x86_op *dst, *src; /* the first two operands */
	const struct code_part *part;
	struct decoded *out;
};

struct memory {
	uint8_t base;
	int64_t offset;
};

static uint8_t readable(unsigned int reg)
{
	return reg < X86_REG_ENDING && whole_registers[reg] ? whole_registers[reg] - 1
							    : REG_UNKNOWN;
}

static void clobber(struct decoded *out, unsigned int reg)
{
	if (reg < GENERAL_REGISTERS)
		EMIT(out, OP_OPAQUE, reg);
}

static uint8_t holder_of(unsigned int reg)
{
	switch (reg) {
	case X86_REG_AH:
		return RAX;
	case X86_REG_DH:
		return RDX;
	case X86_REG_CH:
		return RCX;
	case X86_REG_BH:
		return RBX;
	default:
		return readable(reg);
	}
}

static int64_t immediate(const cs_x86_op *operand, unsigned int width)
{
	return sign_extend(operand->imm, 8 * CLAMP(width, 1, 8));
}

static struct memory address_of(const struct translation *t, const cs_x86_op *operand)
{
	const x86_op_mem *mem = &operand->mem;
	struct memory memory = { mem->base ? readable(mem->base) : REG_ZERO, mem->disp };

	if (mem->base == X86_REG_RIP)
		memory = (struct memory){ REG_ZERO, t->insn->address + t->insn->size + mem->disp };
	if (t->insn->detail->x86.addr_size != 8)
		return (struct memory){ REG_UNKNOWN };
	if (mem->index) {
		uint8_t index = readable(mem->index);

		if (mem->scale > 1) {
			EMIT(t->out, OP_SCALE, REG_ADDRESS, index, .imm = mem->scale);
			index = REG_ADDRESS;
		}
		EMIT(t->out, OP_ADD, REG_ADDRESS, memory.base, index, .width = 8);
		memory.base = REG_ADDRESS;
	}
	if (mem->segment == X86_REG_GS) {
		EMIT(t->out, OP_ADD, REG_ADDRESS, memory.base, REG_CPU, .width = 8);
		memory.base = REG_ADDRESS;
	}
	return memory;
}

/* The register that holds the operand's value. */
static uint8_t fetch(const struct translation *t, const cs_x86_op *operand)
{
	struct memory memory;

	if (operand->type == X86_OP_REG)
		return readable(operand->reg);
	if (operand->type == X86_OP_IMM) {
		EMIT(t->out, OP_ADD, REG_TEMP, REG_ZERO, REG_ZERO, immediate(operand, t->dst->size),
		     8);
		return REG_TEMP;
	}
	memory = address_of(t, operand);
	EMIT(t->out, OP_LOAD, REG_TEMP, memory.base, .imm = memory.offset, .width = operand->size);
	return REG_TEMP;
}

static void assign(const struct translation *t, const cs_x86_op *operand, uint8_t from)
{
	struct memory memory;

	if (operand->type == X86_OP_MEM) {
		memory = address_of(t, operand);
		EMIT(t->out, OP_STORE, 0, memory.base, from, memory.offset, operand->size);
	} else if (from == REG_UNKNOWN || readable(operand->reg) == REG_UNKNOWN) {
		clobber(t->out, holder_of(operand->reg));
	} else {
		EMIT(t->out, OP_ADD, readable(operand->reg), from, REG_ZERO, 0, operand->size);
	}
}

static void push(struct decoded *out, uint8_t from)
{
	EMIT(out, OP_STORE, 0, RSP, from, -8, 8);
	EMIT(out, OP_ADD, RSP, RSP, REG_ZERO, -8, 8);
}

static void pop(struct decoded *out)
{
	EMIT(out, OP_LOAD, REG_TEMP, RSP, .width = 8);
	EMIT(out, OP_ADD, RSP, RSP, REG_ZERO, 8, 8);
}

/* `jmp *table(,%reg,8)`, or the same through a register that the instruction before loaded. */
static void find_jump_table(const struct translation *t)
{
	const struct code_part *part = t->part;
	const uint8_t *before = part->bytes + (t->insn->address - part->start);
	int32_t address = 0;

	if (t->dst->type == X86_OP_MEM && !t->dst->mem.base && t->dst->mem.scale == 8)
		address = t->dst->mem.disp;
	else if (t->dst->type == X86_OP_REG && t->insn->address - part->start >= 7 &&
		 before[-7] == 0x8b && (before[-6] & 0xc7) == 0x04 && (before[-5] & 0xc7) == 0xc5)
		memcpy(&address, before - 4, sizeof(address));
	t->out->table = (struct jump_table){ address, .entry_size = 8 };
}

static bool translate_control(const struct translation *t)
{
	int64_t target = t->dst->type == X86_OP_IMM ? t->dst->imm : 0;
	const uint8_t *opcode = t->insn->detail->x86.opcode;

	if (t->insn->id == X86_INS_CALL) {
		t->out->through_global = t->dst->type == X86_OP_MEM && !t->dst->mem.index &&
					 (t->dst->mem.base == X86_REG_RIP || !t->dst->mem.base);
		EMIT(t->out, OP_CALL, .imm = target);
	} else if (t->insn->id == X86_INS_JMP) {
		find_jump_table(t);
		EMIT(t->out, OP_JUMP, .imm = target);
	} else if (t->insn->id == X86_INS_RET) {
		EMIT(t->out, OP_RETURN);
	} else if ((opcode[0] & 0xf0) == 0x70 ||
		   (opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x80)) {
		EMIT(t->out, OP_BRANCH, .imm = target,
		     .condition = conditions[opcode[opcode[0] == 0x0f] & 15]);
	} else if (opcode[0] >= 0xe0 && opcode[0] <= 0xe3) { /* loop, jrcxz */
		clobber(t->out, RCX);
		EMIT(t->out, OP_BRANCH, .imm = target, .condition = IF_UNKNOWN);
	} else if (t->insn->id == X86_INS_INT3 || g_str_has_prefix(t->insn->mnemonic, "ud") ||
		   strstr(t->insn->mnemonic, "ret") || t->insn->id == X86_INS_LJMP) {
		/* That includes WARN(), whose path would only blur the usual ones. */
		EMIT(t->out, OP_STOP);
	} else {
		return false;
	}
	return true;
}

static bool translate_conditional(const struct translation *t)
{
	const uint8_t *opcode = t->insn->detail->x86.opcode;
	uint8_t condition = conditions[opcode[1] & 15];

	if (opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x40) { /* cmov */
		uint8_t from = fetch(t, t->src);

		EMIT(t->out, OP_SELECT, REG_TEMP, from, readable(t->dst->reg),
		     .condition = condition);
	} else if (opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x90) { /* set */
		EMIT(t->out, OP_ADD, REG_TEMP, REG_ZERO, REG_ZERO, 1, 8);
		EMIT(t->out, OP_SELECT, REG_TEMP, REG_TEMP, REG_ZERO, .condition = condition);
	} else {
		return false;
	}
	assign(t, t->dst, REG_TEMP);
	return true;
}

/* What the kernel puts in place of a call of the paravirtual unlock: movb $0, (%rdi) and a nop. */
static bool is_patched_unlock(const struct translation *t)
{
	const uint8_t *bytes = t->part->bytes + (t->insn->address - t->part->start);

	return t->part->end - t->insn->address >= 5 && !memcmp(bytes, "\xc6\x07\x00", 3) &&
	       (!memcmp(bytes + 3, "\x0f\x1f", 2) || !memcmp(bytes + 3, "\x66\x90", 2));
}

/* What leaves the flags alone. */
static bool translate_move(const struct translation *t)
{
	struct memory memory;
	uint8_t from;

	switch (t->insn->id) {
	case X86_INS_NOP:
	case X86_INS_ENDBR64:
		return true;
	case X86_INS_MOV:
	case X86_INS_MOVABS:
		if (is_patched_unlock(t))
			EMIT(t->out, OP_RELEASE_STORE, 0, RDI, REG_ZERO);
		else
			assign(t, t->dst, fetch(t, t->src));
		return true;
	case X86_INS_MOVZX:
	case X86_INS_MOVSX:
	case X86_INS_MOVSXD:
		from = fetch(t, t->src);
		EMIT(t->out, t->insn->id == X86_INS_MOVZX ? OP_ZERO_EXTEND : OP_SIGN_EXTEND,
		     REG_TEMP, from, .width = t->src->size);
		assign(t, t->dst, REG_TEMP);
		return true;
	case X86_INS_CDQE:
		EMIT(t->out, OP_SIGN_EXTEND, RAX, RAX, .width = 4);
		return true;
	case X86_INS_LEA:
		memory = address_of(t, t->src);
		EMIT(t->out, OP_ADD, readable(t->dst->reg), memory.base, REG_ZERO, memory.offset,
		     t->dst->size);
		return true;
	case X86_INS_PUSH:
		push(t->out, fetch(t, t->dst));
		return true;
	case X86_INS_PUSHFQ:
		push(t->out, REG_UNKNOWN);
		return true;
	case X86_INS_POP:
		pop(t->out);
		assign(t, t->dst, REG_TEMP);
		return true;
	case X86_INS_LEAVE:
		EMIT(t->out, OP_ADD, RSP, RBP, REG_ZERO, 0, 8);
		pop(t->out);
		EMIT(t->out, OP_ADD, RBP, REG_TEMP, REG_ZERO, 0, 8);
		return true;
	default:
		return translate_conditional(t);
	}
}

static bool same_register(const struct translation *t)
{
	return t->dst->type == X86_OP_REG && t->src->type == X86_OP_REG &&
	       t->dst->reg == t->src->reg;
}

static bool translate_comparison(const struct translation *t)
{
	bool test = t->insn->id == X86_INS_TEST;
	uint8_t from;

	if (!test && t->insn->id != X86_INS_CMP && t->insn->id != X86_INS_BT)
		return false;
	from = fetch(t, t->dst);
	if (t->insn->id != X86_INS_BT && t->src->type == X86_OP_IMM)
		EMIT(t->out, test ? OP_TEST : OP_COMPARE, 0, from,
		     .imm = immediate(t->src, t->dst->size), .width = t->dst->size);
	else if (test && same_register(t))
		EMIT(t->out, OP_COMPARE, 0, from, .width = t->dst->size);
	else if (t->src->type == X86_OP_MEM)
		fetch(t, t->src);
	return true;
}

static bool translate_arithmetic(const struct translation *t)
{
	uint8_t reg = t->dst->type == X86_OP_REG ? readable(t->dst->reg) : REG_UNKNOWN;
	const cs_x86_op *third = &t->insn->detail->x86.operands[2];
	unsigned int id = t->insn->id, width = t->dst->size;
	bool constant = t->src->type == X86_OP_IMM;
	int64_t imm = constant ? immediate(t->src, width) : 0;

	if (reg == REG_UNKNOWN || width < 4)
		return false;
	if ((id == X86_INS_XOR || id == X86_INS_SUB) && same_register(t))
		EMIT(t->out, OP_ADD, reg, REG_ZERO, REG_ZERO, 0, 8);
	else if (id == X86_INS_SBB && same_register(t))
		EMIT(t->out, OP_MASK, reg);
	else if (id == X86_INS_AND && reg == RSP)
		EMIT(t->out, OP_ADD, RSP, RSP, REG_ZERO, REALIGNED, 8);
	else if (id == X86_INS_AND && !constant && width == 8)
		EMIT(t->out, OP_AND, reg, reg, fetch(t, t->src));
	else if (id == X86_INS_ADD)
		EMIT(t->out, OP_ADD, reg, reg, constant ? REG_ZERO : fetch(t, t->src), imm, width);
	else if (id == X86_INS_SUB && constant)
		EMIT(t->out, OP_ADD, reg, reg, REG_ZERO, -imm, width);
	else if (id == X86_INS_INC || id == X86_INS_DEC)
		EMIT(t->out, OP_ADD, reg, reg, REG_ZERO, id == X86_INS_INC ? 1 : -1, width);
	else if (id == X86_INS_SHL && constant && imm >= 0 && imm < 32)
		EMIT(t->out, OP_SCALE, reg, reg, .imm = 1LL << imm);
	else if (id == X86_INS_IMUL && t->insn->detail->x86.op_count == 3)
		EMIT(t->out, OP_SCALE, reg, fetch(t, t->src), .imm = third->imm);
	else if (constant && width == 8 &&
		 ((id == X86_INS_AND && (imm | 7) == -1) || (id == X86_INS_OR && !(imm & ~3))))
		EMIT(t->out, OP_TAG, reg, reg);
	else
		return false;
	return true;
}

static bool is_string_operation(const struct translation *t)
{
	uint8_t opcode = t->insn->detail->x86.opcode[0];

	return (opcode >= 0xa4 && opcode <= 0xaf && (opcode & 0xfe) != 0xa8) ||
	       (opcode & 0xfc) == 0x6c;
}

/* capstone misses some of the registers that an instruction writes, so assume more. */
static void translate_other(const struct translation *t)
{
	const cs_x86 *x86 = &t->insn->detail->x86;
	unsigned int id = t->insn->id, written = 0;
	uint8_t read_count, write_count;
	cs_regs reads, writes;

	if (is_string_operation(t)) {
		EMIT(t->out, OP_STORE, 0, RDI, REG_UNKNOWN);
		written = 1 << RDI | 1 << RSI | 1 << RCX;
	} else if (id == X86_INS_POPFQ) {
		pop(t->out);
		return;
	} else if (id == X86_INS_CMPXCHG || id == X86_INS_VMCALL || id == X86_INS_VMMCALL) {
		written = 1 << RAX;
	} else if (id == X86_INS_CMPXCHG8B || id == X86_INS_CMPXCHG16B) {
		written = 1 << RAX | 1 << RDX;
	}
	for (unsigned int i = 0; i < x86->op_count && !is_string_operation(t); i++) {
		const cs_x86_op *operand = &x86->operands[i];
		bool changes = !i || id == X86_INS_XCHG || id == X86_INS_XADD;

		if (operand->type == X86_OP_REG && changes &&
		    holder_of(operand->reg) != REG_UNKNOWN)
			written |= 1 << holder_of(operand->reg);
		else if (operand->type != X86_OP_MEM || strstr(t->insn->mnemonic, "prefetch"))
			continue;
		else if (changes)
			assign(t, operand, REG_UNKNOWN);
		else
			fetch(t, operand);
	}
	if (cs_regs_access(t->capstone, t->insn, reads, &read_count, writes, &write_count))
		write_count = 0;
	for (unsigned int i = 0; i < write_count; i++) {
		if (holder_of(writes[i]) != REG_UNKNOWN)
			written |= 1 << holder_of(writes[i]);
	}
	for (unsigned int reg = 0; reg < GENERAL_REGISTERS; reg++) {
		if (written >> reg & 1)
			clobber(t->out, reg);
	}
}

/* An instruction that is newer than capstone. Those of 0f 01 use only rax, rdx and rcx. */
static void translate_unknown(csh capstone, const uint8_t *bytes, size_t size, struct decoded *out)
{
	struct instruction instruction = { .size = MIN(size, INSTRUCTION_MAX) };
	bool system = memmem(bytes, MIN(size, 3), "\x0f\x01", 2);

	memcpy(instruction.bytes, bytes, instruction.size);
	x86_64_describe(capstone, NULL, &instruction);
	out->size = instruction.size;
	if (out->size == 1) {
		EMIT(out, OP_STOP);
		return;
	}
	EMIT(out, OP_NOTHING, .spoils_flags = true);
	for (unsigned int reg = 0; reg <= (system ? RCX : GENERAL_REGISTERS - 1); reg++) {
		if (reg != RSP)
			clobber(out, reg);
	}
}

void x86_64_operations(struct decoder *decoder, const struct code_part *part, uint64_t address,
		       struct decoded *ret)
{
	static const cs_x86_op absent = { X86_OP_INVALID };
	const uint8_t *bytes = part->bytes + (address - part->start);
	struct translation t = { decoder->capstone, decoder->insn, &absent, &absent, part, ret };
	size_t size = part->end - address;

	if (!cs_disasm_iter(t.capstone, &(const uint8_t *){ bytes }, &(size_t){ size }, &address,
			    decoder->insn)) {
		translate_unknown(t.capstone, bytes, size, ret);
		return;
	}
	ret->size = t.insn->size;
	if (t.insn->detail->x86.op_count > 0)
		t.dst = &t.insn->detail->x86.operands[0];
	if (t.insn->detail->x86.op_count > 1)
		t.src = &t.insn->detail->x86.operands[1];
	if (translate_move(&t) || translate_control(&t))
		return;
	if (!translate_comparison(&t) && !translate_arithmetic(&t))
		translate_other(&t);
	if (!ret->count)
		EMIT(ret, OP_NOTHING);
	ret->operations[0].spoils_flags = true;
}
