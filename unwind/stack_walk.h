/* Unwinds a copied user stack by the binaries' unwind tables. No frame is ever guessed. */
#pragma once

#include "unwind/cfi.h"

enum unwind_end {
	UNWIND_COMPLETE,
	UNWIND_STACK_CUT, /* the stack copy is too short */
	UNWIND_NO_TABLES, /* no binary, or no usable unwind table for the last frame */
	UNWIND_LIMIT,	  /* there may be more frames than were asked for */
	UNWIND_ENDS,
};

struct stack_frame {
	uint64_t address; /* at run time */
	bool exact;	  /* not a return address: the leaf, or either side of a signal */
};

/* The caller provides @frames, with room for @limit of them. */
struct user_stack {
	struct stack_frame *frames; /* leaf first */
	unsigned int limit;
	unsigned int depth;
};

/* The code of one process. */
struct code_map {
	/*
	 * False if no code is mapped at @address. Otherwise gives the file's tables, or NULL, and
	 * the address as it was linked. The tables must outlive the walker.
	 */
	bool (*find)(void *context, uint64_t address, struct cfi **cfi_ret, uint64_t *linked_ret);
	void *context;
	uint64_t version; /* maps that have the same one give the same answers */
};

struct stack_walker;

struct stack_walker *stack_walker_create(const struct arch *arch);
void stack_walker_destroy(struct stack_walker *walker);

/** @regs must have the program counter and the stack pointer. */
enum unwind_end stack_walk(struct stack_walker *walker, const struct code_map *map,
			   const struct registers *regs, const struct stack_copy *copy,
			   struct user_stack *stack);
