/* What a value points to, by the types of where it came from or of what is done with it. */
#pragma once

#include "symbols/kernel/type_layout.h"
#include "unwind/code/flow/function_flow.h"

/* A function as it was called. */
struct scope {
	struct function *function;
	const struct function_flow *flow;
	const struct scope *caller; /* NULL if that is unknown, or not to be asked */
	const struct call *call;    /* the caller's; NULL stands for each of its calls to here */
	bool by_jump;		    /* and then only for its tail calls */
};

enum place_kind {
	PLACE_UNKNOWN,
	PLACE_NULL,    /* or an error, which says nothing against another path's type */
	PLACE_PENDING, /* it depends on itself, around a loop */
	PLACE_KNOWN,
	PLACE_CPU, /* a CPU's offset, plus @address */
};

struct place {
	enum place_kind kind;
	/* A known place has a type, or an address, or both. */
	type_id type;
	int64_t offset; /* in @type */
	uint64_t address;
	bool indexed;  /* some multiple of an array's element further on */
	bool inferred; /* from what is done with the pointer */
	bool several;  /* unknown because paths disagree */
	/* The member that the pointer was loaded from, if that is known. */
	const char *structure, *member;
	const char *owned_as; /* the name of a lock that is allocated for the one pointer to it */
	bool from_void;	      /* it was declared as a void pointer, and @offset is from there */
};

/* What is learnt about a kernel once. */
struct landmarks {
	bool found;
	uint64_t cpu_offsets;  /* the address of __per_cpu_offset */
	uint64_t per_cpu_base; /* what a per-CPU variable's address is above its offset in BTF */
	uint64_t page_array;   /* the address of vmemmap_base */
};

/* One question about a lock's address. */
struct inquiry {
	struct program *program;
	struct landmarks *landmarks;
	enum lock_type lock;
	/* If the lock is known to lie at @object_offset in an allocation of such a size. */
	uint32_t size_above, size_max;
	uint64_t object_offset;

	bool wants_caller; /* it came to an argument, and had no caller to ask */
	int steps_left, fits_left;
	bool declared_only;
	unsigned int depth, callee_depth, load_depth;
	struct web *web; /* the innermost whose place is being found */
};

struct place place_of(struct inquiry *inquiry, const struct scope *scope, struct value value);
/** Of what is passed as argument number @index. It is unknown unless @scope has a caller. */
struct place place_of_argument(struct inquiry *inquiry, const struct scope *scope,
			       unsigned int index, uint64_t offset);
struct place place_of_global(struct program *program, uint64_t address);
/** What both are, if they agree. */
struct place place_meet(struct inquiry *inquiry, struct place a, struct place b);
/** The place @offset bytes after where a pointer of @type points. */
struct place place_of_pointer(struct kernel_types *types, type_id type, int64_t offset);

/** The declared type of what @function gets in argument register number @index, or 0. */
type_id argument_type(struct program *program, const struct function *function, unsigned int index);
type_id result_type(struct program *program, const struct function *function);

/** By the declared types of the calls and members that get the same pointer. */
struct place place_by_uses(struct inquiry *inquiry, const struct scope *scope, struct value value);
/** For a @lock at @offset in its object: by the one structure that fits all that is done there. */
struct place place_by_fit(struct inquiry *inquiry, const struct scope *scope, struct value lock,
			  int64_t offset);

/** For a @lock or pointer outside the @part that its pointer is declared as: container_of(). */
struct place place_by_embedder(struct inquiry *inquiry, const struct scope *scope,
			       struct value lock, struct place part);
/** Of what the function stores in a stack @slot, plus @offset. */
struct place place_by_stores(struct inquiry *inquiry, const struct scope *scope, struct value slot,
			     uint64_t offset);

const struct landmarks *landmarks_find(struct inquiry *inquiry);
const char *landmarks_page_table_lock(struct kernel_types *types);
/** The name of a global lock that has no symbol, by a function that is known to take it. */
const char *landmarks_global_lock(struct program *program, uint64_t address, enum lock_type type);
/** Likewise for the locks of the array at @address. */
const char *landmarks_global_array(struct program *program, uint64_t address);

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 48 == 0xffff && address < -(1ULL << 20);
}
