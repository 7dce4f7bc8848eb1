/* What unwinding must know about each architecture, whichever one lprof runs on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define REGISTERS_MAX 33

/* A thread's registers, by their DWARF numbers. */
struct registers {
	uint64_t known; /* a bit for each valid element of @values */
	uint64_t values[REGISTERS_MAX];
};

struct arch {
	unsigned int machine; /* EM_* */
	unsigned int word_size;
	unsigned int sp, pc; /* DWARF numbers */
	uint64_t preserved;  /* a bit for each register that a call leaves as it was */
	unsigned int count;  /* of registers */
	uint8_t perf_numbers[REGISTERS_MAX]; /* each one's bit in perf's register masks */
};

/** By the name that `uname -m` prints, for 32-bit programs if @compat. NULL if unsupported. */
const struct arch *arch_find(const char *name, bool compat);

static inline bool register_get(const struct registers *regs, unsigned int number, uint64_t *ret)
{
	if (number >= REGISTERS_MAX || !(regs->known >> number & 1))
		return false;
	*ret = regs->values[number];
	return true;
}

static inline void register_set(struct registers *regs, unsigned int number, uint64_t value)
{
	regs->values[number] = value;
	regs->known |= 1ULL << number;
}

#define ARM64_PERF_LR 30	      /* the link register's bit in perf's register masks */
#define ARM64_KERNEL_BIT (1ULL << 55) /* which pointer authentication leaves alone */

/** A code address without pointer authentication's bits. @pc is one that has none. */
uint64_t arm64_strip_signature(uint64_t address, uint64_t pc);
