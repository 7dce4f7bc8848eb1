/* Where cfi.c gets its rules, and what those sources have in common. */
#pragma once

#include <string.h>

#include "unwind/cfi.h"

/* The find functions give NULL, or a rule to g_free() that is good while its tables live. */

struct libunwind_tables;

/** NULL if libunwind cannot read @binary. */
struct libunwind_tables *libunwind_open(struct binary *binary, const struct arch *arch);
void libunwind_close(struct libunwind_tables *tables);
struct cfi_rule *libunwind_find(struct libunwind_tables *tables, uint64_t address);

struct libdw_tables;

struct libdw_tables *libdw_open(struct binary *binary, const struct arch *arch);
void libdw_close(struct libdw_tables *tables);
struct cfi_rule *libdw_find(struct libdw_tables *tables, uint64_t address);
/** Whether one of its rules takes values only from the general registers. */
bool libdw_registers_exist(const struct cfi_rule *rule);

struct cfi_rule *plt_find(struct binary *binary, const struct arch *arch, uint64_t address);

/* A call keeps only some registers, and a signal keeps them all. */
static inline uint64_t restored_registers(const struct arch *arch, bool signal)
{
	uint64_t all = (1ULL << arch->count) - 1;

	return (signal ? all : arch->preserved) & ~(1ULL << arch->sp | 1ULL << arch->pc);
}

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, size_t size,
			      uint64_t *ret)
{
	uint64_t offset = address - stack->start;

	if (stack->size < size || offset > stack->size - size)
		return false;
	*ret = 0;
	memcpy(ret, (const char *)stack->bytes + offset, size);
	return true;
}

/*
 * In an x86 epilogue, the tables go on pointing to the slot of a register that has been popped.
 * The slot is below the stack pointer, so it was not copied, but the register has its value.
 */
static inline bool stack_slot_was_popped(const struct stack_copy *stack, uint64_t address)
{
	return address < stack->start && stack->start - address <= 128;
}

static inline void register_keep(struct registers *caller, const struct registers *regs,
				 unsigned int number)
{
	uint64_t value;

	if (register_get(regs, number, &value))
		register_set(caller, number, value);
}
