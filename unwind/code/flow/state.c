#include "unwind/code/flow/state.h"

#include <string.h>

#define FRAME_SIZE_MAX (1 << 20)

void state_init(struct state *state)
{
	*state = (struct state){ .escaped = INT32_MAX };
	for (unsigned int reg = 0; reg < REG_COUNT; reg++)
		state->regs[reg] =
			value_of(reg < REG_MACHINE_COUNT ? ORIGIN_ENTRY + reg : ORIGIN_UNKNOWN);
}

void state_copy(struct state *to, const struct state *from)
{
	memcpy(to, from, offsetof(struct state, slots) + from->slot_count * sizeof(struct slot));
}

struct value state_get(const struct state *state, unsigned int reg)
{
	switch (reg) {
	case REG_ZERO:
		return value_constant(0);
	case REG_CPU:
		return value_of(ORIGIN_CPU);
	case REG_TASK:
		return value_of(ORIGIN_TASK);
	default:
		return reg < REG_COUNT ? state->regs[reg] : value_of(ORIGIN_UNKNOWN);
	}
}

void state_set(struct state *state, unsigned int reg, struct value value)
{
	if (reg < REG_COUNT)
		state->regs[reg] = value;
}

bool stack_offset(const struct convention *convention, struct value address, int32_t *ret)
{
	*ret = (int32_t)address.offset;
	return address.origin == ORIGIN_ENTRY + convention->sp && address.width == 8 &&
	       address.offset + FRAME_SIZE_MAX < 2 * FRAME_SIZE_MAX;
}

static const struct slot *find_slot(const struct state *state, int32_t offset)
{
	for (unsigned int i = 0; i < state->slot_count; i++) {
		if (state->slots[i].offset == offset)
			return &state->slots[i];
	}
	return NULL;
}

static void remove_slot(struct state *state, unsigned int index)
{
	state->slots[index] = state->slots[--state->slot_count];
}

struct value state_load(const struct state *state, int32_t offset, unsigned int size)
{
	const struct slot *slot = find_slot(state, offset);

	return slot && slot->size >= size ? value_narrow(slot->value, size) : (struct value){ 0 };
}

void state_store(struct state *state, int32_t offset, unsigned int size, struct value value)
{
	for (unsigned int i = state->slot_count; i--;) {
		const struct slot *slot = &state->slots[i];

		if (slot->offset < offset + (int32_t)size && offset < slot->offset + slot->size)
			remove_slot(state, i);
	}
	/* Most constants only clear a structure, so they leave room for pointers. */
	if (value.origin != ORIGIN_UNKNOWN && size <= 8 &&
	    state->slot_count < (value.origin == ORIGIN_NONE ? SLOTS_MAX * 3 / 4 : SLOTS_MAX))
		state->slots[state->slot_count++] =
			(struct slot){ offset, size, value_narrow(value, size) };
}

bool is_saved_register(const struct convention *convention, struct value value)
{
	uint32_t reg = value.origin - ORIGIN_ENTRY;

	return reg < REG_MACHINE_COUNT && reg != convention->sp &&
	       (convention->preserved | convention->link) >> reg & 1;
}

void state_forget_stack(struct state *state, const struct convention *convention, int32_t offset)
{
	for (unsigned int i = state->slot_count; i--;) {
		if (state->slots[i].offset >= offset &&
		    !is_saved_register(convention, state->slots[i].value))
			remove_slot(state, i);
	}
}

void state_escape(struct state *state, const struct convention *convention, struct value value)
{
	int32_t offset;

	if (stack_offset(convention, value, &offset))
		state->escaped = MIN(state->escaped, offset);
}

static void learn(struct value *copy, struct value tested, uint16_t excluded)
{
	if (copy->origin == tested.origin && copy->offset == tested.offset) {
		tested.excluded = excluded;
		copy->excluded |= value_narrow(tested, MIN(copy->width, tested.width)).excluded;
	}
}

bool state_assume(struct state *state, const struct flags *flags, enum condition condition)
{
	struct value tested = flags->value;
	uint16_t excluded;

	if (!flags_allow(flags, condition, &excluded))
		return false;
	if (!excluded || tested.origin == ORIGIN_UNKNOWN)
		return true;
	for (unsigned int reg = 0; reg < REG_MACHINE_COUNT; reg++)
		learn(&state->regs[reg], tested, excluded);
	for (unsigned int i = 0; i < state->slot_count; i++)
		learn(&state->slots[i].value, tested, excluded);
	learn(&state->flags.value, tested, excluded);
	return true;
}

static void learn_pointer(struct value *value, struct value address)
{
	if (value->origin == address.origin && value->width == 8)
		value->excluded |= value_pointer_exclusions();
}

void state_assume_pointer(struct state *state, struct value address)
{
	if (address.origin <= ORIGIN_UNKNOWN || address.offset > FRAME_SIZE_MAX)
		return;
	for (unsigned int reg = 0; reg < REG_MACHINE_COUNT; reg++)
		learn_pointer(&state->regs[reg], address);
	for (unsigned int i = 0; i < state->slot_count; i++)
		learn_pointer(&state->slots[i].value, address);
}

static uint64_t register_owner(uint32_t id, unsigned int reg)
{
	return (uint64_t)id << 32 | reg;
}

static uint64_t slot_owner(uint32_t id, const struct slot *slot)
{
	return register_owner(id, slot->offset + 2 * FRAME_SIZE_MAX);
}

static bool join_value(struct value *value, uint64_t owner, struct value other, GArray *origins)
{
	struct value before = *value;

	value->excluded &= other.excluded;
	if (value_equal(*value, other))
		return value->excluded != before.excluded;
	if (value->origin == ORIGIN_UNKNOWN || origin_at(origins, value->origin)->owner == owner)
		return value->excluded != before.excluded;
	/* A member's offset is kept, since that is how an unlock finds its lock. */
	value->offset = value->offset == other.offset ? value->offset : 0;
	value->origin = origin_add(origins, (struct origin){ FROM_EITHER, .owner = owner });
	value->width = 8;
	return true;
}

static bool join_flags(struct flags *flags, const struct flags *other)
{
	if (!flags->value.width ||
	    (value_equal(flags->value, other->value) &&
	     !(flags->value.excluded & ~other->value.excluded) && flags->imm == other->imm &&
	     flags->width == other->width && flags->is_test == other->is_test))
		return false;
	flags->value.width = 0;
	return true;
}

static bool join_locks(struct state *state, const struct state *other)
{
	struct lock_set before = state->locks;
	bool forgot = state->just_dropped & ~other->just_dropped;

	state->locks.doubtful |= other->locks.doubtful | (before.events ^ other->locks.events);
	state->locks.events |= other->locks.events;
	state->just_dropped &= other->just_dropped;
	return forgot || before.events != state->locks.events ||
	       before.doubtful != state->locks.doubtful;
}

bool state_join(struct state *state, uint32_t id, const struct state *other, GArray *origins)
{
	bool changed = other->escaped < state->escaped;

	state->escaped = MIN(state->escaped, other->escaped);
	changed |= join_locks(state, other);
	changed |= join_flags(&state->flags, &other->flags);
	for (unsigned int reg = 0; reg < REG_MACHINE_COUNT; reg++)
		changed |= join_value(&state->regs[reg], register_owner(id, reg), other->regs[reg],
				      origins);
	for (unsigned int i = state->slot_count; i--;) {
		struct slot *slot = &state->slots[i];
		struct value value = state_load(other, slot->offset, slot->size);

		if (value.width) {
			changed |= join_value(&slot->value, slot_owner(id, slot), value, origins);
		} else {
			remove_slot(state, i);
			changed = true;
		}
	}
	return changed;
}

static void note_input(struct value value, uint64_t owner, struct value input, GArray *origins)
{
	if (origin_at(origins, value.origin)->owner != owner || value_equal(value, input))
		return;
	input = input.width ? value_plus(input, -value.offset) : value_of(ORIGIN_UNKNOWN);
	input = value_either(origins, origin_at(origins, value.origin)->a, input);
	origin_at(origins, value.origin)->a = input;
}

void state_note_inputs(const struct state *state, uint32_t id, const struct state *other,
		       GArray *origins)
{
	for (unsigned int reg = 0; reg < REG_MACHINE_COUNT; reg++)
		note_input(state->regs[reg], register_owner(id, reg), other->regs[reg], origins);
	for (unsigned int i = 0; i < state->slot_count; i++) {
		const struct slot *slot = &state->slots[i];

		note_input(slot->value, slot_owner(id, slot),
			   state_load(other, slot->offset, slot->size), origins);
	}
}
