/* Machine code as the few operations that the data-flow pass tells apart. */
#pragma once

#include <capstone.h>
#include <glib.h>

/* Registers have their DWARF numbers. These follow them. */
enum {
	REG_MACHINE_COUNT = 32,
	REG_TEMP = REG_MACHINE_COUNT, /* these two hold values within one instruction */
	REG_ADDRESS,
	REG_COUNT,
	REG_ZERO = REG_COUNT, /* writing to it does nothing */
	REG_UNKNOWN,
	REG_CPU,  /* what this CPU adds to a per-CPU variable's address */
	REG_TASK, /* arm64's `current` */
};

enum operation_kind {
	OP_NOTHING,
	OP_OPAQUE,	/* dst = something new */
	OP_ADD,		/* dst = src + other + imm; also every move */
	OP_SCALE,	/* dst = src * imm */
	OP_ZERO_EXTEND, /* dst = the low @width bytes of src */
	OP_SIGN_EXTEND,
	OP_TAG,	    /* dst = src, but for the low bits in which pointers carry flags */
	OP_MASK,    /* dst = all ones or zero, as array_index_nospec() makes */
	OP_AND,	    /* dst = src & other */
	OP_SELECT,  /* dst = condition ? src : other */
	OP_LOAD,    /* dst = [src + imm] */
	OP_STORE,   /* [src + imm] = other. A width of 0 stands for any amount. */
	OP_COMPARE, /* the flags of src - imm */
	OP_TEST,    /* the flags of src & imm */

	/* What inlined locks are made of. */
	OP_ACQUIRE_EXCHANGE, /* if [src] is dst, store other; dst = what it was */
	OP_ACQUIRE_ADD,	     /* [src] += other */
	OP_RELEASE_ADD,
	OP_RELEASE_STORE, /* the byte [src] = other */
	OP_ENABLE_IRQS,

	/* Their target is imm, or 0 if it is computed. */
	OP_BRANCH,	/* on the flags */
	OP_BRANCH_ZERO, /* on src against 0, which leaves the flags alone */
	OP_BRANCH_BIT,	/* likewise on bit number @other of src */
	OP_JUMP,
	OP_CALL,
	OP_TAIL_CALL,
	OP_RETURN,
	OP_STOP,
};

/* Each one's opposite differs in the low bit. */
enum condition {
	IF_EQUAL,
	IF_NOT_EQUAL,
	IF_LESS,
	IF_NOT_LESS,
	IF_GREATER,
	IF_NOT_GREATER,
	IF_BELOW,
	IF_NOT_BELOW,
	IF_ABOVE,
	IF_NOT_ABOVE,
	IF_SIGN,
	IF_NOT_SIGN,
	IF_UNKNOWN,
	IF_NOT_UNKNOWN,
};

struct operation {
	uint8_t kind; /* enum operation_kind */
	uint8_t dst, src, other;
	int64_t imm;
	uint8_t width;	   /* in bytes */
	uint8_t condition; /* enum condition */
	bool spoils_flags;

	/* The rest is for routine_decode() to fill. */
	bool first; /* of its instruction's operations */
	bool joins; /* something jumps to it */
	uint8_t size;
	uint32_t jump; /* the index of a branch's or jump's target */
	uint64_t address;
};

/* A switch statement's: each entry is scaled by 1 << @shift and added to @base. */
struct jump_table {
	uint64_t address, base;
	unsigned int entry_size, shift;
	bool is_signed;
};

/* Aligning the stack moves it by an unknown amount. Any that keeps both sides apart will do. */
#define REALIGNED (-4096)

#define DECODED_MAX 24

struct decoded {
	unsigned int size, count;
	struct operation operations[DECODED_MAX];
	struct jump_table table; /* of a computed jump, if its address is set */
	bool through_global;	 /* a call through a pointer at a fixed address */
};

/* The bytes of one symbol. */
struct code_part {
	uint64_t start, end;
	uint8_t *bytes;
};

struct decoder {
	csh capstone;
	cs_insn *insn;
};

/* Each decodes the instruction at @address in @part. What cannot be decoded is an OP_STOP. */
void x86_64_operations(struct decoder *decoder, const struct code_part *part, uint64_t address,
		       struct decoded *ret);
void arm64_operations(struct decoder *decoder, const struct code_part *part, uint64_t address,
		      struct decoded *ret);

#define EMIT(decoded, ...) decoded_add(decoded, (struct operation){ __VA_ARGS__ })

static inline void decoded_add(struct decoded *decoded, struct operation operation)
{
	if (decoded->count < DECODED_MAX)
		decoded->operations[decoded->count++] = operation;
}

static inline int64_t sign_extend(uint64_t value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
