/* Which functions are lock code. The names are one table, in lock_names.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum lock_class {
	LOCK_TEXT = 1 << 0, /* inside the kernel's own lock section */
	LOCK_SPIN = 1 << 1, /* spinlock code by name, wherever it is */
	LOCK_SLEEP = 1 << 2,
	LOCK_WRAPPER = 1 << 3,
	LOCK_USER = 1 << 4,
	LOCK_EXTRA = 1 << 5, /* matches a --lock-func */

	/* Not lock code, but the walk must know them. */
	LOCK_HELPER = 1 << 6,	 /* on the closed list of functions that lock code calls */
	LOCK_LIBC = 1 << 7,	 /* any code of the C library, mostly known by its file */
	LOCK_FUTEX = 1 << 8,	 /* the futex system call's entry functions */
	LOCK_INTERRUPT = 1 << 9, /* interrupt entry: its caller was interrupted, and made no call */
	LOCK_BOUNDARY = 1 << 10, /* interrupts, softirqs and the scheduler: it ends any lock part */
	LOCK_NOBODY = 1 << 11,	 /* return thunks, sanitizer hooks, and placeholders in a chain */
};

#define LOCK_KERNEL_CLASSES (LOCK_TEXT | LOCK_SPIN | LOCK_SLEEP | LOCK_WRAPPER)

enum lock_kind {
	LOCK_ACQUIRE,
	LOCK_SPINNING, /* a waiting function: a slow path, or optimistic spinning */
	LOCK_RELEASE,
	LOCK_KINDS,
};

/* All zero for an ordinary function. */
struct lock_role {
	uint16_t classes;  /* enum lock_class */
	uint8_t kind;	   /* enum lock_kind */
	bool enables_irqs; /* _raw_*_unlock_irq*, where a timer delivers what it had to hold back */
};

/**
 * The role of a kernel function. @in_text says that it is inside the lock section, and @extra is
 * the --lock-func pattern or NULL.
 */
struct lock_role lock_role_kernel(const char *name, bool in_text, const GRegex *extra);
struct lock_role lock_role_user(const char *name, const GRegex *extra);

/**
 * Parses --locks into the classes that the walk treats as lock code: "spin" gives LOCK_SPIN and
 * LOCK_TEXT, "all" every class, LOCK_USER included.
 */
bool lock_classes_parse(const char *list, unsigned int *ret, GError **error);

/** The names of all wrappers, as a recording stores them to say what trimmed its chains. */
char *lock_wrappers_now(void);

/** The set of today's wrappers that @known, such a list, lacks. NULL is the first release's. */
GHashTable *lock_wrappers_since(const char *known);

/** Whether that set, which may be NULL, has the function, with or without a compiler's suffix. */
bool lock_wrappers_contain(GHashTable *wrappers, const char *name);

/** Whether the idle task sleeps or polls in this kernel function. */
bool function_is_idle(const char *name);

/**
 * Whether an inlined function only takes or releases a lock for its caller, as spin_lock() does.
 * @file is the source file of a line inside it, or NULL. @extra is as above.
 */
bool lock_inline_wrapper(const char *function, const char *file, const GRegex *extra);
