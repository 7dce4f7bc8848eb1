/* Registers, stack and locks at one point of one family of paths. */
#pragma once

#include "unwind/code/flow/program.h"
#include "unwind/code/flow/value.h"

#define SLOTS_MAX 40

/* A bit for each struct lock_event of the function that has happened, and was not undone. */
struct lock_set {
	uint64_t events;
	uint64_t doubtful; /* those among them that happened on some paths only */
};

struct slot {
	int32_t offset; /* from the stack pointer on entry */
	uint8_t size;
	struct value value;
};

struct state {
	struct lock_set locks;
	uint64_t just_dropped; /* by an inlined unlock, with no call or lock since */
	struct flags flags;
	int32_t escaped; /* the lowest stack offset that others may have a pointer to */
	unsigned int slot_count;
	struct value regs[REG_COUNT];
	struct slot slots[SLOTS_MAX];
};

void state_init(struct state *state);
/** Skips the slots that are not in use. */
void state_copy(struct state *to, const struct state *from);

struct value state_get(const struct state *state, unsigned int reg);
void state_set(struct state *state, unsigned int reg, struct value value);

/** Whether @address is in the stack frame. */
bool stack_offset(const struct convention *convention, struct value address, int32_t *ret);
/** No value if the slot's content is unknown. */
struct value state_load(const struct state *state, int32_t offset, unsigned int size);
void state_store(struct state *state, int32_t offset, unsigned int size, struct value value);
/** Whether it is what the caller had in a register that must be given back. */
bool is_saved_register(const struct convention *convention, struct value value);
/** Forgets the slots from @offset up, except those that keep the caller's registers. */
void state_forget_stack(struct state *state, const struct convention *convention, int32_t offset);
/** If @value points into the frame, notes that others may write there from now on. */
void state_escape(struct state *state, const struct convention *convention, struct value value);

/** Takes the paths on which @condition holds for @flags. False if there are none. */
bool state_assume(struct state *state, const struct flags *flags, enum condition condition);

/** Notes that @address was used, so that what it was computed from is not NULL. */
void state_assume_pointer(struct state *state, struct value address);

/**
 * Widens @state to cover @other too, and returns whether it changed. Where they differ it gets a
 * FROM_EITHER origin that belongs to @id, which is not 0.
 */
bool state_join(struct state *state, uint32_t id, const struct state *other, GArray *origins);
/** Adds the values of @other to what the origins of @id in @state stand for. */
void state_note_inputs(const struct state *state, uint32_t id, const struct state *other,
		       GArray *origins);
