/* Machine code as instructions, by capstone. What it cannot decode still gets its right length. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

#define INSTRUCTION_MAX 15

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_STOP,   /* a return or a trap */
};

/* What an instruction may be doing in a loop that waits. */
enum wait_role {
	WAIT_NONE,
	WAIT_PAUSE,    /* pause, yield, wfe */
	WAIT_EXCHANGE, /* an atomic attempt that can fail */
	WAIT_POLL,     /* reads memory, and leaves the address as it was */
	WAIT_TEST,     /* compares registers */
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct call or jump, else 0 */
	uint64_t datum;	 /* the address of an operand that is relative to the instruction, or 0 */
	enum flow flow;
	enum wait_role wait;
	bool decoded; /* else @text gives the bytes */
	bool atomic;
	bool padding;
	uint8_t size;
	uint8_t bytes[INSTRUCTION_MAX];
	char text[96];
};

enum syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL, /* x86 only */
};

/** An array of struct instruction that covers every byte, for an EM_* @machine. */
GArray *disassemble(unsigned int machine, enum syntax syntax, const void *code, size_t size,
		    uint64_t address, GError **error);

/** The index of the instruction that holds @address, or -1. */
int instruction_at(const GArray *instructions, uint64_t address);
