/* What the kernel's lock functions do to the lock that is their first argument. */
#pragma once

#include "symbols/kernel/types.h"

enum lock_action {
	ACTION_NONE, /* an inner function, or a kind of lock that has no owner */
	ACTION_TAKE,
	ACTION_TRY,	     /* returns 1 if it took it, else 0 */
	ACTION_TAKE_OR_FAIL, /* returns 0 if it took it, else an error */
	ACTION_DROP,
};

struct lock_api {
	const char *pattern;
	enum lock_type type; /* unknown where several kinds of lock share the function */
	enum lock_action action;
	bool shared;
};

/** NULL unless the function is lock code, and its first argument is the lock. */
const struct lock_api *lock_api_find(const char *name);
