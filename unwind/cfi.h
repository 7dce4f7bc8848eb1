/* A binary's unwind tables (call frame information): how to get from a frame to its caller's. */
#pragma once

#include "symbols/elf/binary.h"
#include "unwind/arch.h"

/* The top of a stack, from the stack pointer up. */
struct stack_copy {
	uint64_t start;
	size_t size;
	const void *bytes;
};

enum cfi_library {
	CFI_LIBUNWIND = 1 << 0, /* this machine's architecture, from an indexed .eh_frame */
	CFI_LIBDW = 1 << 1,	/* any architecture, and .debug_frame too */
	CFI_ANY = CFI_LIBUNWIND | CFI_LIBDW,
};

enum cfi_step {
	STEP_DONE,
	STEP_OUTERMOST, /* the table says that there is no caller */
	STEP_MISSING,	/* it needs a value that the sample does not hold */
	STEP_FAILED,
};

/* How to leave the frame at one address. Each library extends it with its own state. */
struct cfi_rule {
	/* Sets in @caller the program counter, the stack pointer and what it can of @restores. */
	enum cfi_step (*step)(const struct cfi_rule *rule, const struct registers *regs,
			      const struct stack_copy *stack, struct registers *caller);
	uint64_t restores; /* a bit for each register that still matters in the caller */
	bool signal;	   /* the caller was interrupted by a signal, and made no call */
};

typedef struct cfi Cfi;

/** @binary must outlive the result. Of @libraries (enum cfi_library), libunwind is preferred. */
struct cfi *cfi_create(struct binary *binary, const struct arch *arch, unsigned int libraries);
void cfi_destroy(struct cfi *cfi);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cfi, cfi_destroy)

/** NULL if no table covers the linked @address. The rule lives as long as @cfi. */
const struct cfi_rule *cfi_find(struct cfi *cfi, uint64_t address);
