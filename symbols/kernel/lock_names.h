/* The table of function names behind locks.h, which is the interface for everyone else. */
#pragma once

#include "symbols/kernel/locks.h"

/* Classes that only the table has. */
enum {
	NAME_IDLE = 1 << 12,
	NAME_INLINE = 1 << 13,	      /* a wrapper that exists only inlined */
	NAME_CXX_CLASS = 1 << 14,     /* its members with "lock" in their names are user locks */
	NAME_FIRST_WRAPPER = 1 << 15, /* a wrapper in the first release, whose files do not say */
	NAME_UNSEEN = NAME_IDLE | NAME_INLINE | NAME_CXX_CLASS | NAME_FIRST_WRAPPER,
};

/** The role of the first @length bytes of @name; all zero if the table does not have them. */
struct lock_role lock_names_find(const char *name, size_t length);

/** The same for kernel functions that come in families, such as one for each interrupt vector. */
unsigned int lock_names_family(const char *name, size_t length);

/** The names that have @class, sorted, with a space between each two. */
char *lock_names_list(unsigned int class);
