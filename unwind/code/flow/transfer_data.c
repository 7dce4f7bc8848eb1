/* What moves, arithmetic, loads and stores do to a state. */
#include "unwind/code/flow/pass.h"

static const struct value nothing;

static struct value opaque(struct pass *pass, unsigned int index)
{
	return pass_define(pass, index, FROM_OPAQUE, nothing, nothing);
}

static bool is_constant(struct value value, unsigned int width)
{
	return value.origin == ORIGIN_NONE && value.width >= width;
}

static struct value without_offset(struct value value)
{
	return value_plus(value, -value.offset);
}

static struct value sum(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *add = pass_operation(pass, index);
	struct value a = state_get(state, add->src), b = state_get(state, add->other), result;

	if (is_constant(b, add->width)) {
		result = value_plus(a, b.offset + add->imm);
	} else if (is_constant(a, add->width) && b.origin != ORIGIN_UNKNOWN) {
		result = value_plus(b, a.offset + add->imm);
	} else {
		state_escape(state, pass->convention, a);
		state_escape(state, pass->convention, b);
		result = pass_define(pass, index, FROM_SUM, without_offset(a), without_offset(b));
		result.offset = a.offset + b.offset + add->imm;
	}
	/* An unknown value gets an origin here, so that a test of one copy tells about the other.
	 */
	if (result.origin == ORIGIN_UNKNOWN)
		result.origin = opaque(pass, index).origin;
	/* Writing 32 bits clears the rest of a register, and writing fewer does not. */
	return add->width == 4 ? value_extend(result, 4, false) : value_narrow(result, add->width);
}

static struct value scale(struct pass *pass, unsigned int index, const struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct value value = state_get(state, operation->src);

	/* The operation does not know its width, so only the low half of a constant is sure. */
	if (is_constant(value, 4) && value.offset <= INT32_MAX) {
		uint64_t product = value.offset * operation->imm;

		return product <= INT32_MAX ? value_constant(product)
					    : value_narrow(value_constant(product), 4);
	}
	return value_plus(pass_define(pass, index, FROM_INDEX, nothing, nothing),
			  value.origin ? value.offset * operation->imm : 0);
}

static struct value choose(struct pass *pass, unsigned int index, const struct state *state)
{
	const struct operation *select = pass_operation(pass, index);
	struct value a = state_get(state, select->src), b = state_get(state, select->other), either;
	uint64_t offset = a.offset == b.offset ? a.offset : 0;
	uint16_t unused;

	if (!flags_allow(&state->flags, select->condition ^ 1, &unused))
		return a;
	if (!flags_allow(&state->flags, select->condition, &unused))
		return b;
	either = value_equal(a, b)
			 ? a
			 : value_plus(pass_define(pass, index, FROM_EITHER, value_plus(a, -offset),
						  value_plus(b, -offset)),
				      offset);
	either.excluded = a.excluded & b.excluded;
	return either;
}

/* A pointer that is masked against speculation is itself or NULL. */
static struct value masked(struct pass *pass, unsigned int index, const struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct value a = state_get(state, operation->src), b = state_get(state, operation->other);

	if (origin_at(pass->flow->origins, b.origin)->kind == FROM_MASK)
		return pass_define(pass, index, FROM_TAG, a, nothing);
	if (origin_at(pass->flow->origins, a.origin)->kind == FROM_MASK)
		return pass_define(pass, index, FROM_TAG, b, nothing);
	return opaque(pass, index);
}

static void note_access(struct pass *pass, unsigned int index, struct value address,
			struct value datum)
{
	const struct operation *operation = pass_operation(pass, index);
	struct access access = { address, datum, operation->width, operation->kind == OP_STORE };
	struct step *step = &pass->steps[index];

	if (!pass->noting || step->record || !operation->width || address.origin == ORIGIN_UNKNOWN)
		return;
	g_array_append_val(pass->flow->accesses, access);
	step->record = pass->flow->accesses->len;
}

static struct value load(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct value address = value_plus(state_get(state, operation->src), operation->imm), value;
	int32_t offset;
	bool on_stack = stack_offset(pass->convention, address, &offset);

	value = on_stack ? state_load(state, offset, operation->width) : nothing;
	if (value.width)
		return value;
	value = value_narrow(pass_define(pass, index, FROM_LOAD, address, nothing),
			     operation->width);
	if (on_stack)
		state_store(state, offset, operation->width, value);
	else
		note_access(pass, index, address, value);
	return value;
}

static void store(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct value address = value_plus(state_get(state, operation->src), operation->imm);
	struct value value = state_get(state, operation->other);
	int32_t offset;

	if (operation->other != pass->convention->frame_pointer)
		state_escape(state, pass->convention, value);
	if (!stack_offset(pass->convention, address, &offset)) {
		enum origin_kind kind = origin_at(pass->flow->origins, address.origin)->kind;

		note_access(pass, index, address, value);
		if (kind == FROM_SUM || kind == FROM_EITHER)
			state_forget_stack(state, pass->convention, state->escaped);
		/* x86 kernels without paravirtual spinlocks inline the unlock as this. */
		if (operation->width == 1 && value_is(value, 0, 1))
			locks_clear(pass, index, state, address);
	} else if (operation->width) {
		if (operation->width == 8 && value.origin != ORIGIN_NONE &&
		    !is_saved_register(pass->convention, value))
			note_access(pass, index, address, value);
		state_store(state, offset, operation->width, value);
	} else {
		state_forget_stack(state, pass->convention, offset);
	}
}

static struct value compute(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);
	struct value source = state_get(state, operation->src);

	switch (operation->kind) {
	case OP_ADD:
		return sum(pass, index, state);
	case OP_SCALE:
		return scale(pass, index, state);
	case OP_ZERO_EXTEND:
	case OP_SIGN_EXTEND:
		return value_extend(source, operation->width, operation->kind == OP_SIGN_EXTEND);
	case OP_TAG:
		return pass_define(pass, index, FROM_TAG, source, nothing);
	case OP_MASK:
		return pass_define(pass, index, FROM_MASK, nothing, nothing);
	case OP_AND:
		return masked(pass, index, state);
	case OP_SELECT:
		return choose(pass, index, state);
	case OP_LOAD:
		return load(pass, index, state);
	default:
		return opaque(pass, index);
	}
}

bool transfer_data(struct pass *pass, unsigned int index, struct state *state)
{
	const struct operation *operation = pass_operation(pass, index);

	if (operation->kind == OP_STORE)
		store(pass, index, state);
	else if (operation->kind == OP_COMPARE || operation->kind == OP_TEST)
		state->flags = (struct flags){ state_get(state, operation->src), operation->imm,
					       operation->width, operation->kind == OP_TEST };
	else if (operation->kind != OP_NOTHING && operation->dst != REG_ZERO)
		state_set(state, operation->dst, compute(pass, index, state));
	return true;
}
