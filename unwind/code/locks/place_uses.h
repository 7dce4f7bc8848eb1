/* What a function's calls and stores say lies around a pointer. */
#pragma once

#include "unwind/code/locks/place.h"

#define USES_MAX 64
#define OBJECT_SIZE_MAX (1 << 20)

struct uses {
	struct inquiry *inquiry;
	const struct scope *scope;
	struct kernel_types *types;
	struct value value;
	unsigned int count;
	struct type_at all[USES_MAX]; /* at offsets from @value */
};

/** Fills in @count and @all. */
void uses_find(struct uses *uses);
/** Whether @other points into the same object, and how far after the value. */
bool uses_distance(const struct uses *uses, struct value other, int64_t *ret);
