/* What lies at an offset in a type: members within members, through arrays and unions. */
#pragma once

#include "symbols/kernel/types.h"

/* One of the nested parts that hold the offset. */
struct type_part {
	type_id type;	    /* without typedefs and qualifiers */
	const char *name;   /* of the type, or else of its typedef, or "" */
	const char *member; /* "" if anonymous; NULL for the whole, and for an array's element */
	uint64_t offset;    /* within this part */
	const struct type_part *outer;
};

/** Visits each, outermost first, and looks inside those for which @visit returns true. */
void type_walk(const struct kernel_types *types, type_id type, int64_t offset,
	       bool (*visit)(const struct type_part *part, void *context), void *context);

/** Whether @offset is inside @type, or in the flexible array that ends it. */
bool type_holds(const struct kernel_types *types, type_id type, int64_t offset);

/** Whether a member of type @inner starts at @offset in @outer, or @outer is that itself. */
bool type_embeds(const struct kernel_types *types, type_id outer, int64_t offset, type_id inner);

/** A new array of struct type_at: where the structures of the kernel and @module embed @type. */
GArray *type_embedders(struct kernel_types *types, const char *module, type_id type);

/** Its own, or else its typedef's, or "". */
const char *type_name(const struct kernel_types *types, type_id type);
bool type_is_aggregate_or_pointer(const struct kernel_types *types, type_id type);

/** Whether @type is a lock, or a structure that serves whoever embeds it, such as a wait queue. */
bool type_is_container(const struct kernel_types *types, type_id type);

/** Whether a compiler could load or store @width bytes at @offset in @type. */
bool type_allows_access(const struct kernel_types *types, type_id type, int64_t offset,
			unsigned int width);

#define POINTER_TARGETS_MAX 8

/* A union can have several pointers at one offset. */
struct pointer_member {
	unsigned int count; /* of different targets; past the array's size if there are too many */
	type_id targets[POINTER_TARGETS_MAX]; /* 0 for void */
	bool in_array;
	const char *structure, *member; /* of the first; NULL if it is no member */
};

struct pointer_member type_pointer_at(struct kernel_types *types, type_id type, int64_t offset);
