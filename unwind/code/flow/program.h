/* A kernel as the analysis sees it: its conventions, its functions, and what is left to spend. */
#pragma once

#include "symbols/kernel/locks.h"
#include "unwind/code/flow/lock_api.h"
#include "unwind/code/flow/operation.h"
#include "unwind/code/kernel_code.h"

#define ARGUMENTS_MAX 8
#define REG_RESULT 0

struct convention {
	unsigned int machine;
	unsigned int registers; /* how many there are */
	unsigned int sp, frame_pointer;
	unsigned int argument_count;
	uint8_t arguments[ARGUMENTS_MAX];
	uint64_t preserved; /* by a call; a bit for each register */
	uint64_t link;	    /* the bit of the register that holds the return address, if any */
	uint64_t sampled;   /* those in which lock code keeps the lock's address */
	void (*decode)(struct decoder *decoder, const struct code_part *part, uint64_t address,
		       struct decoded *ret);
};

/** NULL if the machine is unknown. */
const struct convention *convention_find(unsigned int machine);

enum function_kind {
	FUNCTION_PLAIN,
	FUNCTION_COLD,	       /* the unlikely paths of another */
	FUNCTION_RETURN_THUNK, /* a jump to it returns */
	FUNCTION_INDIRECT,     /* a retpoline or a static call's trampoline */
	FUNCTION_HOOK,	       /* keeps every register */
	FUNCTION_CALLEE_SAVE,  /* keeps all but the result */
	FUNCTION_NO_RETURN,
};

struct function {
	struct symbol symbol;
	const char *module;
	enum function_kind kind;
	struct lock_role role;
	const struct lock_api *api;

	/* What function_flow.c remembers. */
	const struct function_flow *flow, *with_registers;
	bool busy, failed;
};

struct program {
	struct kernel_code code;
	const struct convention *convention;
	struct decoder decoder;
	GHashTable *functions; /* by start */
	GHashTable
		*named;	  /* those that were asked for by name, or NULL for one that is not there */
	GPtrArray *flows; /* owns them, outdated ones too: others may refer to those */
	GArray *patch_sites;
	int64_t steps_left, bytes_left;
};

/** False if the machine is unknown. Otherwise call program_deinit(). */
bool program_init(struct program *program, const struct kernel_code *code);
void program_deinit(struct program *program);

/** The one that holds @address, or NULL. It lives as long as @program. */
struct function *program_function(struct program *program, uint64_t address);
/** The one that a call or jump to @target enters, or NULL. */
struct function *program_callee(struct program *program, uint64_t target);
/** The kernel proper's function of that name, or NULL. */
struct function *program_function_named(struct program *program, const char *name);

/**
 * Where else the instruction at @address may go once the kernel has patched itself, or 0. Only
 * for code that has not been patched: the running kernel's shows the way that it does go.
 */
uint64_t program_patched_target(struct program *program, uint64_t address, unsigned int size);
