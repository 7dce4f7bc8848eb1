/*
 * What the pass knows of a register or a stack slot: where it came from, plus a constant. Origins
 * form a graph for each function, which is given types only when a name is wanted.
 */
#pragma once

#include "unwind/code/flow/operation.h"

/* Indexes into a function's origins. The first few are the same in every function. */
enum {
	ORIGIN_NONE, /* the value is the constant alone */
	ORIGIN_UNKNOWN,
	ORIGIN_CPU,
	ORIGIN_TASK,
	ORIGIN_ENTRY, /* plus a register's number: what it held on entry */
	ORIGIN_FIXED_COUNT = ORIGIN_ENTRY + REG_MACHINE_COUNT,
};

struct value {
	uint32_t origin;
	uint8_t width;	   /* how many of its low bytes this describes; 0 for no value at all */
	uint16_t excluded; /* ranges that it is not in, such as zero or the errors */
	uint64_t offset;
};

enum origin_kind {
	FROM_OPAQUE,
	FROM_INDEX,  /* scaled, and so not a pointer */
	FROM_MASK,   /* all ones or zero */
	FROM_LOAD,   /* [a] */
	FROM_SUM,    /* a + b */
	FROM_TAG,    /* a, with other flags in its low bits */
	FROM_EITHER, /* a, or b if there is one */
	FROM_CALL,   /* the result of the call that returns to a.offset */
};

struct origin {
	enum origin_kind kind;
	uint32_t likeness; /* once settled, the same for origins that were computed the same way */
	uint64_t owner;	   /* where paths meet: the state and the location that it stands for */
	struct value a, b;
};

struct value value_constant(uint64_t constant);

static inline struct value value_of(uint32_t origin)
{
	return (struct value){ origin, 8 };
}

static inline struct value value_plus(struct value value, uint64_t offset)
{
	if (!offset)
		return value;
	value.offset += offset;
	value.excluded = 0;
	return value.origin == ORIGIN_NONE && value.width == 8 ? value_constant(value.offset)
							       : value;
}

static inline bool value_equal(struct value a, struct value b)
{
	return a.origin == b.origin && a.offset == b.offset && a.width == b.width;
}

/** Whether its low @width bytes are known to be those of @constant. */
bool value_is(struct value value, uint64_t constant, unsigned int width);
/** What is known of a register once only its low @width bytes are those of @value. */
struct value value_narrow(struct value value, unsigned int width);
struct value value_extend(struct value value, unsigned int width, bool is_signed);

/** The exclusions of a function's result that is a negative errno. */
uint16_t value_error_exclusions(void);
/** Those of a pointer to a kernel object. */
uint16_t value_pointer_exclusions(void);
/** Whether no number can have both sets of exclusions. */
bool exclusions_disjoint(uint16_t a, uint16_t b);

/* The last comparison. */
struct flags {
	struct value value; /* no value if they are unknown */
	int64_t imm;
	uint8_t width;
	bool is_test;
};

/** False if @condition cannot hold. If it does, the value is also not in *@excluded_ret. */
bool flags_allow(const struct flags *flags, enum condition condition, uint16_t *excluded_ret);

static inline struct origin *origin_at(const GArray *origins, uint32_t index)
{
	return &g_array_index(origins, struct origin, index);
}

uint32_t origin_add(GArray *origins, struct origin origin);

/** @known, which may be no value yet, or else @value. */
struct value value_either(GArray *origins, struct value known, struct value value);

/** Strips the origins that stand for just one other value. */
struct value value_plain(const GArray *origins, struct value value);
/** When no more are added: makes their operands plain, and gives each its likeness. */
void origins_settle(GArray *origins);

/** Whether both were computed the same way, though memory may have changed between. */
bool value_alike(const GArray *origins, struct value a, struct value b);
