/*
 * The data-flow pass over one function, and what it finds. Paths that hold the same locks share a
 * state and others are kept apart, so that a test of a trylock's result, or of a flag that was set
 * beside the lock, leads each path the right way.
 */
#pragma once

#include "unwind/code/flow/state.h"

#define EVENTS_MAX 64
#define NESTING_MAX 8 /* of callees that an event is passed up through */
#define OUTCOMES_MAX 4
/* How many levels of callees are followed to learn what they take or drop. */
#define LEVELS_FOR_HOLDERS 4
#define LEVELS_FOR_WRAPPERS 2

struct call {
	uint64_t address, end;	 /* of the instruction */
	struct function *callee; /* NULL if it is indirect */
	bool tail;
	uint64_t takes, drops; /* the events that it may begin and end */
	struct value arguments[ARGUMENTS_MAX];
};

struct access {
	struct value address;
	struct value datum; /* what is loaded or stored */
	uint8_t width;
	bool store;
};

/* The taking of a lock, or the dropping of one that the caller held. */
struct lock_event {
	enum lock_type type;
	bool drop, shared;
	bool inlined;	    /* so it may be some other use of the same instructions */
	bool undone;	    /* the function drops what it took, on some path */
	uint64_t site;	    /* the end of the instruction */
	uint64_t kin;	    /* the events that one unlock ends together with it, and itself */
	struct value lock;  /* as far as this function sees it; if paths differ, only its offset */
	struct value every; /* on all paths */
	/* If a callee left it, that one's event. */
	const struct function_flow *callee;
	unsigned int callee_event, nesting;
};

/* A run of instructions before each of which the same is known. */
struct stretch {
	uint64_t start, end;
	uint64_t may, must; /* events */
	bool frameless;	    /* the return address is only in the link register */
};

/* Before an instruction, register r holds origin[r] plus offset[r] on every path. */
struct entry_registers {
	uint64_t start, end;
	uint32_t origin[REG_MACHINE_COUNT]; /* may be ORIGIN_UNKNOWN */
	int32_t offset[REG_MACHINE_COUNT];
};

/* The instruction after one that turns interrupts on, just after an inlined unlock. */
struct irq_unlock {
	uint64_t address;
	unsigned int event;
	uint64_t unlock; /* that instruction, or 0 if other paths join after it */
	uint8_t reg;	 /* which has the lock's address there */
	bool reg_kept;	 /* up to @address */
};

/* One way to return, which the caller can tell from the others by the result. */
struct outcome {
	struct lock_set locks;
	struct value result;
};

struct function_flow {
	struct function *function;
	unsigned int levels; /* UINT_MAX if more would change nothing */
	GArray *origins;
	GArray *calls, *accesses, *events, *irq_unlocks;
	GArray *stretches, *registers; /* by address; the latter only if asked for */
	struct value result;
	unsigned int outcome_count; /* 0 if it leaves the locks as they were */
	struct outcome outcomes[OUTCOMES_MAX];
};

/**
 * Follows at least @levels levels of callees. NULL if the code cannot be read, or a limit is
 * reached. The result lives until function_flows_destroy().
 */
const struct function_flow *function_flow(struct program *program, struct function *function,
					  unsigned int levels);
const struct function_flow *function_flow_with_registers(struct program *program,
							 struct function *function);
void function_flows_destroy(struct program *program);

/* Each is NULL if no path reaches such an instruction. */
const struct stretch *flow_stretch_at(const struct function_flow *flow, uint64_t address);
const struct entry_registers *flow_registers_at(const struct function_flow *flow, uint64_t address);
const struct irq_unlock *flow_irq_unlock_at(const struct function_flow *flow, uint64_t address);
const struct call *flow_call_ending_at(const struct function_flow *flow, uint64_t end);

/** @events and all their kin. */
uint64_t locks_with_kin(const struct function_flow *flow, uint64_t events);

static inline struct lock_event *flow_event(const struct function_flow *flow, unsigned int index)
{
	return &g_array_index(flow->events, struct lock_event, index);
}

static inline const struct call *flow_call(const struct function_flow *flow, unsigned int index)
{
	return &g_array_index(flow->calls, struct call, index);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @bit is declared here */
#define for_each_bit(bit, mask)                                       \
	for (uint64_t bit##_rest = (mask), bit = 0;                   \
	     bit##_rest && (bit = __builtin_ctzll(bit##_rest), true); \
	     bit##_rest &= bit##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */
