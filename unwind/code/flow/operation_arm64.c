/* Decoded from the bits, since capstone 4 knows none of the atomics that locks are made of. */
#include <string.h>

#include "unwind/code/flow/operation.h"

#define WORD_SIZE 4
#define SP 31
#define TABLE_SEARCH_WORDS 256

struct translation {
	uint32_t word;
	uint64_t address;
	const struct code_part *part;
	struct decoded *out;
};

/* clang-format off */
static const uint8_t conditions[16] = {
	IF_EQUAL,   IF_NOT_EQUAL,   IF_NOT_BELOW, IF_BELOW,
	IF_SIGN,    IF_NOT_SIGN,    IF_UNKNOWN,   IF_UNKNOWN,
	IF_ABOVE,   IF_NOT_ABOVE,   IF_NOT_LESS,  IF_LESS,
	IF_GREATER, IF_NOT_GREATER, IF_UNKNOWN,   IF_UNKNOWN,
};
/* clang-format on */

static uint32_t field(uint32_t word, unsigned int low, unsigned int bits)
{
	return word >> low & ((1U << bits) - 1);
}

/* The register in a field where 31 means zero, and not the stack pointer. */
static uint8_t data(uint32_t word, unsigned int low)
{
	return field(word, low, 5) == SP ? REG_ZERO : field(word, low, 5);
}

static unsigned int width_of(uint32_t word)
{
	return word >> 31 ? 8 : 4;
}

/* The word @distance instructions on, or 0 outside the symbol. */
static uint32_t neighbour(const struct translation *t, int distance)
{
	uint64_t offset = t->address - t->part->start + (int64_t)distance * WORD_SIZE;
	uint64_t size = t->part->end - t->part->start;
	uint32_t word = 0;

	if (offset < size && size - offset >= WORD_SIZE)
		memcpy(&word, t->part->bytes + offset, WORD_SIZE);
	return word;
}

static uint64_t relative(const struct translation *t, unsigned int low, unsigned int bits)
{
	return t->address + sign_extend(field(t->word, low, bits), bits) * WORD_SIZE;
}

static uint64_t adr_target(uint32_t word, uint64_t address)
{
	int64_t offset = sign_extend(field(word, 5, 19) << 2 | field(word, 29, 2), 21);

	return word >> 31 ? (address & ~0xfffULL) + offset * 4096 : address + offset;
}

static void opaque(const struct translation *t)
{
	EMIT(t->out, OP_OPAQUE, data(t->word, 0));
}

static void opaque_with_flags(const struct translation *t)
{
	EMIT(t->out, OP_OPAQUE, data(t->word, 0), .spoils_flags = true);
}

static void flags_only(const struct translation *t)
{
	EMIT(t->out, OP_NOTHING, .spoils_flags = true);
}

static void nothing(G_GNUC_UNUSED const struct translation *t)
{
}

static void stop(const struct translation *t)
{
	EMIT(t->out, OP_STOP);
}

static void adr(const struct translation *t)
{
	EMIT(t->out, OP_ADD, data(t->word, 0), REG_ZERO, REG_ZERO, adr_target(t->word, t->address),
	     8);
}

static int64_t added_constant(uint32_t word)
{
	int64_t imm = field(word, 10, 12) << (field(word, 22, 1) * 12);

	return field(word, 30, 1) ? -imm : imm;
}

static void add_constant(const struct translation *t)
{
	bool sets_flags = field(t->word, 29, 1);
	int64_t imm = added_constant(t->word);
	uint8_t src = field(t->word, 5, 5);

	if (sets_flags)
		EMIT(t->out, imm || field(t->word, 30, 1) ? OP_COMPARE : OP_NOTHING, 0, src,
		     .imm = -imm, .width = width_of(t->word), .spoils_flags = true);
	EMIT(t->out, OP_ADD, sets_flags ? data(t->word, 0) : field(t->word, 0, 5), src, REG_ZERO,
	     imm, width_of(t->word));
}

/* A run of ones, rotated and repeated. */
static uint64_t bit_mask(uint32_t word)
{
	unsigned int ones = field(word, 10, 6);
	unsigned int size = 1U << MAX(g_bit_nth_msf(field(word, 22, 1) << 6 | (~ones & 63), -1), 1);
	unsigned int rotation = field(word, 16, 6) & (size - 1);
	uint64_t run = (2ULL << (ones & (size - 1))) - 1, mask;

	mask = (run >> rotation | run << ((size - rotation) & 63)) & (~0ULL >> (64 - size));
	for (; size < 64; size *= 2)
		mask |= mask << size;
	return mask;
}

static void logical_constant(const struct translation *t)
{
	enum {
		AND,
		ORR,
		EOR,
		ANDS
	} opcode = field(t->word, 29, 2);
	uint8_t dst = opcode == ANDS ? data(t->word, 0) : field(t->word, 0, 5);
	unsigned int width = width_of(t->word);
	uint64_t mask = bit_mask(t->word);
	uint8_t src = data(t->word, 5);
	bool ands = opcode == AND || opcode == ANDS;

	if (opcode == ANDS)
		EMIT(t->out, OP_TEST, 0, src, .imm = mask, .width = width);
	if (opcode == ORR && src == REG_ZERO)
		EMIT(t->out, OP_ADD, dst, REG_ZERO, REG_ZERO, mask, width);
	else if (width == 8 && (ands ? (mask | 7) == ~0ULL : opcode == ORR && mask <= 3))
		EMIT(t->out, OP_TAG, dst, src);
	else if (ands && (width == 8 ? mask : (uint32_t)mask) == 0xff)
		EMIT(t->out, OP_ZERO_EXTEND, dst, src, .width = 1);
	else
		EMIT(t->out, OP_OPAQUE, dst);
}

/* movz and movn */
static void move_wide(const struct translation *t)
{
	uint64_t imm = (uint64_t)field(t->word, 5, 16) << (16 * field(t->word, 21, 2));

	EMIT(t->out, OP_ADD, data(t->word, 0), REG_ZERO, REG_ZERO,
	     field(t->word, 30, 1) ? imm : ~imm, width_of(t->word));
}

/* sbfm and ubfm, which extend and shift. */
static void bit_field(const struct translation *t)
{
	unsigned int rotation = field(t->word, 16, 6), top = field(t->word, 10, 6);
	unsigned int bits = 8 * width_of(t->word);

	if (!rotation && (top == 7 || top == 31)) {
		EMIT(t->out, field(t->word, 30, 1) ? OP_ZERO_EXTEND : OP_SIGN_EXTEND, REG_TEMP,
		     data(t->word, 5), .width = (top + 1) / 8);
		EMIT(t->out, OP_ADD, data(t->word, 0), REG_TEMP, REG_ZERO, 0, width_of(t->word));
	} else if (top < rotation && top >= 15 && rotation < bits && bits - rotation < 32) {
		EMIT(t->out, OP_SCALE, data(t->word, 0), data(t->word, 5),
		     .imm = 1LL << (bits - rotation));
	} else {
		opaque(t);
	}
}

static void move_register(const struct translation *t)
{
	EMIT(t->out, OP_ADD, data(t->word, 0), data(t->word, 16), REG_ZERO, 0, width_of(t->word));
}

/* @base + the register in bits 16 to 20, which is an index unless it is taken @whole. */
static void add_index(const struct translation *t, uint8_t dst, uint8_t base, int64_t scale,
		      bool whole, unsigned int width)
{
	uint8_t index = data(t->word, 16);

	if (scale != 1 || !whole) {
		EMIT(t->out, OP_SCALE, REG_ADDRESS, index, .imm = scale);
		index = REG_ADDRESS;
	}
	EMIT(t->out, OP_ADD, dst, base, index, 0, width);
}

static void add_shifted(const struct translation *t)
{
	unsigned int shift = field(t->word, 10, 6);

	if (field(t->word, 22, 2) || shift >= 32)
		EMIT(t->out, OP_ADD, data(t->word, 0), data(t->word, 5), REG_UNKNOWN, 0,
		     width_of(t->word));
	else
		add_index(t, data(t->word, 0), data(t->word, 5), 1LL << shift, true,
			  width_of(t->word));
}

static void add_extended(const struct translation *t)
{
	add_index(t, field(t->word, 0, 5), field(t->word, 5, 5), 1 << field(t->word, 10, 3),
		  field(t->word, 13, 2) == 3, width_of(t->word));
}

static void subtract_extended(const struct translation *t)
{
	EMIT(t->out, OP_OPAQUE, field(t->word, 0, 5));
}

static void make_mask(const struct translation *t)
{
	EMIT(t->out, OP_MASK, data(t->word, 0));
}

static void and_registers(const struct translation *t)
{
	EMIT(t->out, OP_AND, data(t->word, 0), data(t->word, 5), data(t->word, 16),
	     .spoils_flags = field(t->word, 29, 1));
}

static void negate(const struct translation *t)
{
	EMIT(t->out, OP_SCALE, data(t->word, 0), data(t->word, 16), .imm = -1);
}

/* madd, smaddl and umaddl index arrays whose elements have awkward sizes. */
static void multiply_add(const struct translation *t)
{
	EMIT(t->out, OP_ADD, data(t->word, 0), data(t->word, 10), REG_UNKNOWN, 0,
	     width_of(t->word));
}

/* csel, and csinc, which also serves as cset. */
static void select_register(const struct translation *t)
{
	EMIT(t->out, OP_ADD, REG_TEMP, data(t->word, 16), REG_ZERO, field(t->word, 10, 1), 8);
	EMIT(t->out, OP_SELECT, REG_TEMP, data(t->word, 5), REG_TEMP,
	     .condition = conditions[field(t->word, 12, 4)]);
	EMIT(t->out, OP_ADD, data(t->word, 0), REG_TEMP, REG_ZERO, 0, width_of(t->word));
}

static void transfer(const struct translation *t, uint8_t base, int64_t offset)
{
	unsigned int width = 1 << field(t->word, 30, 2), opcode = field(t->word, 22, 2);

	if (field(t->word, 26, 1)) { /* a vector register */
		if (!(opcode & 1))
			EMIT(t->out, OP_STORE, 0, base, REG_UNKNOWN);
	} else if (!opcode) {
		EMIT(t->out, OP_STORE, 0, base, data(t->word, 0), offset, width);
	} else if (opcode == 1 || width < 8) { /* the other is prfm */
		EMIT(t->out, OP_LOAD, REG_TEMP, base, .imm = offset, .width = width);
		EMIT(t->out, opcode == 1 ? OP_ZERO_EXTEND : OP_SIGN_EXTEND, data(t->word, 0),
		     REG_TEMP, .width = width);
	}
}

static void transfer_scaled(const struct translation *t)
{
	transfer(t, field(t->word, 5, 5), field(t->word, 10, 12) << field(t->word, 30, 2));
}

static void transfer_unscaled(const struct translation *t)
{
	int64_t offset = sign_extend(field(t->word, 12, 9), 9);
	uint8_t base = field(t->word, 5, 5);

	transfer(t, base, field(t->word, 10, 2) == 1 ? 0 : offset);
	if (field(t->word, 10, 1))
		EMIT(t->out, OP_ADD, base, base, REG_ZERO, offset, 8);
}

static void transfer_indexed(const struct translation *t)
{
	add_index(t, REG_ADDRESS, field(t->word, 5, 5),
		  1 << (field(t->word, 12, 1) * field(t->word, 30, 2)), field(t->word, 13, 2) == 3,
		  8);
	transfer(t, REG_ADDRESS, 0);
}

static void transfer_pair(const struct translation *t)
{
	bool vector = field(t->word, 26, 1), load = field(t->word, 22, 1);
	unsigned int width = vector ? 4U << field(t->word, 30, 2) : width_of(t->word);
	int64_t offset = sign_extend(field(t->word, 15, 7), 7) * width;
	uint8_t base = field(t->word, 5, 5);

	EMIT(t->out, OP_ADD, REG_ADDRESS, base, REG_ZERO, field(t->word, 23, 2) == 1 ? 0 : offset,
	     8);
	for (int64_t i = 0; i < 2; i++) {
		uint8_t reg = data(t->word, 10 * i);

		if (!load)
			EMIT(t->out, OP_STORE, 0, REG_ADDRESS, vector ? REG_UNKNOWN : reg,
			     i * width, width);
		else if (!vector)
			EMIT(t->out, OP_LOAD, reg, REG_ADDRESS, .imm = i * width, .width = width);
	}
	if (field(t->word, 23, 1))
		EMIT(t->out, OP_ADD, base, base, REG_ZERO, offset, 8);
}

/* ldar and ldapr */
static void load_ordered(const struct translation *t)
{
	EMIT(t->out, OP_LOAD, data(t->word, 0), field(t->word, 5, 5),
	     .width = 1 << field(t->word, 30, 2));
}

static void store_ordered(const struct translation *t)
{
	unsigned int width = 1 << field(t->word, 30, 2);

	EMIT(t->out, width == 1 ? OP_RELEASE_STORE : OP_STORE, 0, field(t->word, 5, 5),
	     data(t->word, 0), 0, width);
}

static void exchange_acquire(const struct translation *t)
{
	EMIT(t->out, OP_ACQUIRE_EXCHANGE, data(t->word, 16), field(t->word, 5, 5),
	     data(t->word, 0));
}

static void spoil_memory(const struct translation *t)
{
	EMIT(t->out, OP_STORE, 0, field(t->word, 5, 5), REG_UNKNOWN, 0, 1 << field(t->word, 30, 2));
}

/* The other forms of cas, and the exclusive loads and stores. */
static void exclusive(const struct translation *t)
{
	bool pair = field(t->word, 21, 1) && !field(t->word, 23, 1);
	bool compares = field(t->word, 21, 1) && (!pair || !field(t->word, 31, 1));

	spoil_memory(t);
	if (compares || !field(t->word, 22, 1)) {
		EMIT(t->out, OP_OPAQUE, data(t->word, 16));
		if (compares && pair)
			EMIT(t->out, OP_OPAQUE, data(t->word | 1 << 16, 16));
		return;
	}
	opaque(t);
	if (pair)
		EMIT(t->out, OP_OPAQUE, data(t->word, 10));
}

/* Without LSE, an atomic is a loop. Its first load stands for it all. */
static void load_exclusive(const struct translation *t)
{
	uint8_t loaded = data(t->word, 0), base = field(t->word, 5, 5);
	uint32_t next = neighbour(t, 1), store = neighbour(t, 3);
	bool acquire = field(t->word, 15, 1), subtracts = field(next, 30, 1);

	if (data(next, 5) != loaded) {
		exclusive(t);
		return;
	}
	if (acquire && (next & 0xffe0fc00) == 0x4a000000 && (store & 0xffe0fc00) == 0x88007c00) {
		EMIT(t->out, OP_ADD, loaded, data(next, 16), REG_ZERO, 0, 4);
		EMIT(t->out, OP_ACQUIRE_EXCHANGE, loaded, base, data(store, 0));
		return;
	}
	if ((next & 0xbf800000) == 0x11000000)
		EMIT(t->out, OP_ADD, REG_TEMP, REG_ZERO, REG_ZERO, added_constant(next), 4);
	else if ((next & 0xbfe0fc00) == 0x0b000000)
		EMIT(t->out, OP_SCALE, REG_TEMP, data(next, 16), .imm = subtracts ? -1 : 1);
	else
		EMIT(t->out, OP_OPAQUE, REG_TEMP);
	EMIT(t->out, acquire ? OP_ACQUIRE_ADD : OP_RELEASE_ADD, 0, base, REG_TEMP);
	exclusive(t);
}

static void atomic(const struct translation *t)
{
	if ((t->word & 0xff20fc00) == 0xb8200000 &&
	    field(t->word, 22, 2)) /* ldadda, ldaddl, ldaddal */
		EMIT(t->out, field(t->word, 22, 1) ? OP_RELEASE_ADD : OP_ACQUIRE_ADD, 0,
		     field(t->word, 5, 5), data(t->word, 16));
	spoil_memory(t);
	opaque(t);
}

/* The rest of the loads and stores may also write their base back. */
static void transfer_other(const struct translation *t)
{
	opaque(t);
	EMIT(t->out, OP_OPAQUE, field(t->word, 5, 5));
}

static void branch_always(const struct translation *t)
{
	EMIT(t->out, t->word >> 31 ? OP_CALL : OP_JUMP, .imm = relative(t, 0, 26));
}

static void branch_flags(const struct translation *t)
{
	EMIT(t->out, OP_BRANCH, .imm = relative(t, 5, 19),
	     .condition = conditions[field(t->word, 0, 4)]);
}

static void branch_zero(const struct translation *t)
{
	uint32_t before = neighbour(t, -1);

	/* The retry of an exclusive store has no other effect than the first try. */
	if ((before & 0x3fe00000) == 0x08000000 && data(before, 16) == data(t->word, 0) &&
	    field(t->word, 24, 1) && relative(t, 5, 19) < t->address)
		return;
	EMIT(t->out, OP_BRANCH_ZERO, 0, data(t->word, 0), 0, relative(t, 5, 19), width_of(t->word),
	     field(t->word, 24, 1) ? IF_NOT_EQUAL : IF_EQUAL);
}

static void branch_bit(const struct translation *t)
{
	unsigned int bit = field(t->word, 31, 1) << 5 | field(t->word, 19, 5);
	bool set = field(t->word, 24, 1);

	if (bit % 32 == 31)
		EMIT(t->out, OP_BRANCH_ZERO, 0, data(t->word, 0), 0, relative(t, 5, 14),
		     width_of(t->word), set ? IF_SIGN : IF_NOT_SIGN);
	else
		EMIT(t->out, OP_BRANCH_BIT, 0, data(t->word, 0), bit, relative(t, 5, 14),
		     bit < 8 ? 1 : width_of(t->word), set ? IF_NOT_EQUAL : IF_EQUAL);
}

/* The address that adrp and add left in @reg, before the instruction @distance words on. */
static uint64_t loaded_address(const struct translation *t, int distance, unsigned int reg)
{
	int64_t offset = -1;

	while (--distance > -TABLE_SEARCH_WORDS) {
		uint32_t word = neighbour(t, distance);

		if (field(word, 0, 5) != reg)
			continue;
		if (offset < 0 && (word & 0xffc00000) == 0x91000000) {
			offset = added_constant(word);
			reg = field(word, 5, 5);
		} else if (offset >= 0 && (word & 0x9f000000) == 0x90000000) {
			return adr_target(word, t->address + (int64_t)distance * WORD_SIZE) +
			       offset;
		}
	}
	return 0;
}

/* A switch ends in a load from its table, an adr of the base, an add and the br, in some order. */
static void jump_computed(const struct translation *t)
{
	struct jump_table *table = &t->out->table;

	for (int distance = -1; distance >= -5; distance--) {
		uint32_t word = neighbour(t, distance);

		if ((word & 0x9f000000) == 0x10000000) {
			table->base = adr_target(word, t->address + (int64_t)distance * WORD_SIZE);
		} else if ((word & 0xff000000) == 0x8b000000 && distance == -1) {
			table->shift = field(word, 10, 3);
			table->is_signed = field(word, 21, 1) && field(word, 15, 1);
		} else if ((word & 0x3f200c00) == 0x38200800 && !table->entry_size) {
			table->entry_size = 1 << field(word, 30, 2);
			table->is_signed |= field(word, 23, 1);
			table->address = loaded_address(t, distance, field(word, 5, 5));
		}
	}
	if (!table->base)
		table->address = 0;
	EMIT(t->out, OP_JUMP);
}

static void call_computed(const struct translation *t)
{
	EMIT(t->out, OP_CALL);
}

static void leave(const struct translation *t)
{
	EMIT(t->out, OP_RETURN);
}

static void read_task(const struct translation *t)
{
	EMIT(t->out, OP_ADD, data(t->word, 0), REG_TASK, REG_ZERO, 0, 8);
}

static void read_cpu(const struct translation *t)
{
	EMIT(t->out, OP_ADD, data(t->word, 0), REG_CPU, REG_ZERO, 0, 8);
}

static void enable_irqs(const struct translation *t)
{
	EMIT(t->out, OP_ENABLE_IRQS);
}

/* hvc and smc return their results in x0 to x17. */
static void firmware_call(const struct translation *t)
{
	for (unsigned int reg = 0; reg <= 17; reg++)
		EMIT(t->out, OP_OPAQUE, reg, .spoils_flags = true);
}

/* The first that matches counts. */
static const struct pattern {
	uint32_t mask, value;
	void (*translate)(const struct translation *t);
} patterns[] = {
	{ 0x1f000000, 0x10000000, adr },
	{ 0x1f800000, 0x11000000, add_constant },
	{ 0x1f800000, 0x12000000, logical_constant },
	{ 0x3f800000, 0x12800000, move_wide },
	{ 0x3f800000, 0x13000000, bit_field },
	{ 0x1c000000, 0x10000000, opaque }, /* the rest with a constant: movk, bfm, extr */

	{ 0x7fe0ffe0, 0x2a0003e0, move_register },
	{ 0x7f200000, 0x0b000000, add_shifted },
	{ 0x7f200000, 0x0b200000, add_extended },
	{ 0x7f200000, 0x4b200000, subtract_extended },
	{ 0x7fe0ffe0, 0x4b0003e0, negate },
	{ 0x7fffffe0, 0x5a1f03e0, make_mask }, /* ngc of zero */
	{ 0xffe0fc00, 0x8a000000, and_registers },
	{ 0xffe0fc00, 0xea000000, and_registers },
	{ 0x7f608000, 0x1b000000, multiply_add },
	{ 0x7f608000, 0x1b200000, multiply_add },
	{ 0x7fe00800, 0x1a800000, select_register },
	{ 0x3fe00000, 0x3a400000, flags_only },	       /* ccmp, ccmn */
	{ 0x7f000000, 0x6a000000, opaque_with_flags }, /* ands, bics */
	{ 0x3f000000, 0x2b000000, opaque_with_flags }, /* adds, subs */
	{ 0x3f000000, 0x3a000000, opaque_with_flags }, /* adcs, sbcs */
	{ 0x0e000000, 0x0a000000, opaque },	       /* the rest on registers */

	{ 0x3b000000, 0x39000000, transfer_scaled },
	{ 0x3b200000, 0x38000000, transfer_unscaled },
	{ 0x3b200c00, 0x38200800, transfer_indexed },
	{ 0x3a000000, 0x28000000, transfer_pair },
	{ 0x3ffffc00, 0x08dffc00, load_ordered },
	{ 0x3ffffc00, 0x38bfc000, load_ordered },
	{ 0x3ffffc00, 0x089ffc00, store_ordered },
	{ 0xffe0fc00, 0x88e07c00, exchange_acquire }, /* casa of a word */
	{ 0xffff7c00, 0x885f7c00, load_exclusive },
	{ 0x3f000000, 0x08000000, exclusive },
	{ 0x3f200c00, 0x38200000, atomic },
	{ 0x3b000000, 0x18000000, opaque }, /* ldr of a literal */
	{ 0x0a000000, 0x08000000, transfer_other },

	{ 0x7c000000, 0x14000000, branch_always },
	{ 0xff000000, 0x54000000, branch_flags },
	{ 0x7e000000, 0x34000000, branch_zero },
	{ 0x7e000000, 0x36000000, branch_bit },
	{ 0xfeff0000, 0xd61f0000, jump_computed },
	{ 0xfeff0000, 0xd63f0000, call_computed },
	{ 0xffff0000, 0xd65f0000, leave },

	{ 0xffffffe0, 0xd5384100, read_task },	 /* mrs sp_el0 */
	{ 0xffffffe0, 0xd538d080, read_cpu },	 /* mrs tpidr_el1 */
	{ 0xffffffe0, 0xd53cd040, read_cpu },	 /* mrs tpidr_el2 */
	{ 0xffffffe0, 0xd51b4220, enable_irqs }, /* msr daif */
	{ 0xfffff2ff, 0xd50342ff, enable_irqs }, /* msr daifclr, with the I bit */
	{ 0xffffffe0, 0xd5184600, enable_irqs }, /* msr icc_pmr_el1, with pseudo-NMIs */
	{ 0xffffffe0, 0xd51b4200, flags_only },	 /* msr nzcv */
	{ 0xffe00000, 0xd5200000, opaque },	 /* other mrs */
	{ 0xffe00000, 0xd5000000, nothing },	 /* hints, barriers, other msr */
	{ 0xffe0001e, 0xd4000002, firmware_call },
	{ 0x0e000000, 0x0e000000, opaque_with_flags }, /* vectors may write a general register */
	{ 0, 0, stop },
};

void arm64_operations(G_GNUC_UNUSED struct decoder *decoder, const struct code_part *part,
		      uint64_t address, struct decoded *ret)
{
	struct translation t = { 0, address, part, ret };
	const struct pattern *pattern = patterns;

	t.word = neighbour(&t, 0);
	while ((t.word & pattern->mask) != pattern->value)
		pattern++;
	ret->size = WORD_SIZE;
	pattern->translate(&t);
}
