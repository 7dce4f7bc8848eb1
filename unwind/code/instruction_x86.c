#include "symbols/cursor.h"
#include "unwind/code/instruction_set.h"

#if CS_API_MAJOR < 5
#define X86_INS_UD1 X86_INS_UD2B
#endif

/* As much of an instruction's encoding as its length depends on. */
struct encoding {
	bool lock, repeat, notrack; /* the prefixes f0, f3 and 3e */
	bool vector;		    /* VEX or EVEX */
	unsigned int map;	    /* 0 for one-byte opcodes, then 0f, 0f 38 and 0f 3a */
	uint8_t opcode, modrm;
	unsigned int size; /* 0 for one-byte opcodes, which capstone knows, and if cut short */
};

static uint8_t read_prefixes(struct cursor *cur, struct encoding *ret)
{
	for (;;) {
		uint8_t byte = cursor_u8(cur);
		bool rex = (byte & 0xf0) == 0x40;

		if (!rex &&
		    (!byte || !strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte)))
			return byte;
		ret->lock |= byte == 0xf0;
		ret->repeat |= byte == 0xf3;
		ret->notrack |= byte == 0x3e;
	}
}

static void read_opcode(struct cursor *cur, struct encoding *ret)
{
	uint8_t byte = read_prefixes(cur, ret);

	ret->vector = byte == 0xc5 || byte == 0xc4 || byte == 0x62;
	if (ret->vector) {
		uint8_t first = cursor_u8(cur);

		ret->map = byte == 0xc5 ? 1 : first & 7;
		cursor_bytes(cur, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
		byte = cursor_u8(cur);
	} else if (byte == 0x0f) {
		byte = cursor_u8(cur);
		ret->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
		if (ret->map > 1)
			byte = cursor_u8(cur);
	}
	ret->opcode = byte;
}

static void skip_address(struct cursor *cur, uint8_t modrm)
{
	unsigned int mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return;
	if (base == 4)
		base = cursor_u8(cur) & 7;
	cursor_bytes(cur, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool has_immediate(const struct encoding *encoding)
{
	if (encoding->map == 1)
		return encoding->opcode &&
		       strchr("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", encoding->opcode);
	return encoding->map == 3;
}

/* Extensions newer than capstone have a ModRM byte and at most one byte of immediate. */
static struct encoding read_encoding(const struct instruction *instruction)
{
	struct cursor cur = cursor_over(instruction->bytes, instruction->size);
	struct encoding encoding = { 0 };
	bool vzero;

	read_opcode(&cur, &encoding);
	vzero = encoding.vector && encoding.map == 1 && encoding.opcode == 0x77;
	if (!vzero) {
		encoding.modrm = cursor_u8(&cur);
		skip_address(&cur, encoding.modrm);
	}
	cursor_bytes(&cur, has_immediate(&encoding));
	if (encoding.map && !cur.failed)
		encoding.size = instruction->size - cursor_left(&cur);
	return encoding;
}

/* capstone 4 takes incssp for lfence, and misjudges the length of ud0, ud1 and some of AVX-512. */
static bool misread(const cs_insn *insn, const struct encoding *encoding)
{
	if (insn->id == X86_INS_LFENCE)
		return encoding->repeat;
	if (encoding->vector || insn->id == X86_INS_UD1 || insn->id == X86_INS_UD0)
		return insn->size != encoding->size;
	return false;
}

static void show_bytes(struct instruction *ret)
{
	char *end = g_stpcpy(ret->text, ".byte  ");

	for (unsigned int i = 0; i < ret->size; i++)
		end += sprintf(end, "%c0x%02x", i ? ',' : ' ', ret->bytes[i]);
}

static enum flow flow_of(csh capstone, const cs_insn *insn)
{
	switch (insn->id) {
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
		return FLOW_JUMP;
	case X86_INS_RET:
	case X86_INS_INT3:
		return FLOW_STOP;
	default:
		return cs_insn_group(capstone, insn, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static const cs_x86_op *find_operand(const cs_insn *insn, x86_op_type type)
{
	for (unsigned int i = 0; i < insn->detail->x86.op_count; i++) {
		if (insn->detail->x86.operands[i].type == type)
			return &insn->detail->x86.operands[i];
	}
	return NULL;
}

/* Whether two registers are parts of one, as eax and rax are. */
static bool registers_overlap(csh capstone, unsigned int a, unsigned int b)
{
	const char *first = cs_reg_name(capstone, a), *second = cs_reg_name(capstone, b);

	if (!a || !b || !first || !second)
		return false;
	/* The first letter gives the width, and so does a letter after a number, as in r8d. */
	if (g_ascii_isdigit(first[1]) && g_ascii_isdigit(second[1]))
		return strtol(first + 1, NULL, 10) == strtol(second + 1, NULL, 10);
	return g_str_equal(first + 1, second + 1);
}

static bool load_keeps_address(csh capstone, const cs_insn *insn)
{
	const cs_x86_op *memory = find_operand(insn, X86_OP_MEM);
	const cs_x86_op *loaded = find_operand(insn, X86_OP_REG);

	return memory && loaded && !registers_overlap(capstone, loaded->reg, memory->mem.base) &&
	       !registers_overlap(capstone, loaded->reg, memory->mem.index);
}

static enum wait_role wait_role_of(csh capstone, const cs_insn *insn,
				   const struct encoding *encoding, bool atomic)
{
	switch (insn->id) {
	case X86_INS_PAUSE:
		return WAIT_PAUSE;
	case X86_INS_XCHG:
	case X86_INS_BTS:
	case X86_INS_CMPXCHG:
	case X86_INS_CMPXCHG8B:
	case X86_INS_CMPXCHG16B:
		return atomic ? WAIT_EXCHANGE : WAIT_NONE;
	case X86_INS_CMP:
	case X86_INS_TEST:
		return find_operand(insn, X86_OP_MEM) ? WAIT_POLL : WAIT_TEST;
	case X86_INS_MOV:
		if (encoding->opcode != 0x8b)
			return WAIT_NONE;
		/* fallthrough */
	case X86_INS_MOVZX:
		return load_keeps_address(capstone, insn) ? WAIT_POLL : WAIT_NONE;
	default:
		return WAIT_NONE;
	}
}

void x86_64_describe(csh capstone, const cs_insn *insn, struct instruction *ret)
{
	struct encoding encoding = read_encoding(ret);
	const cs_x86_op *immediate, *memory;

	if (!insn || misread(insn, &encoding)) {
		ret->size = MAX(encoding.size, 1);
		show_bytes(ret);
		return;
	}
	instruction_accept(ret, insn);
	immediate = find_operand(insn, X86_OP_IMM);
	memory = find_operand(insn, X86_OP_MEM);
	ret->flow = flow_of(capstone, insn);
	ret->atomic = encoding.lock || (insn->id == X86_INS_XCHG && memory);
	ret->wait = wait_role_of(capstone, insn, &encoding, ret->atomic);
	ret->padding = insn->id == X86_INS_NOP || insn->id == X86_INS_INT3;
	if (memory && memory->mem.base == X86_REG_RIP)
		ret->datum = ret->address + ret->size + memory->mem.disp;
	if (ret->flow == FLOW_NEXT || ret->flow == FLOW_STOP)
		return;
	if (immediate)
		ret->target = immediate->imm;
	else if (encoding.notrack && !g_str_has_prefix(ret->text, "notrack"))
		g_snprintf(ret->text, sizeof(ret->text), "notrack %s %s", insn->mnemonic,
			   insn->op_str);
}
