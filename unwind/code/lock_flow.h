/*
 * What the kernel's own code says about a chain's locks: where the lock's address is, what the
 * lock is called, and which locks are held. docs/reference/lock-names.md has the method.
 *
 * Each function is analysed once, when first needed. Not for use by two threads at once.
 */
#pragma once

#include "unwind/code/kernel_code.h"

/*
 * Kernel frames, leaf first, without context markers. The first is the sampled instruction and the
 * others are return addresses. After an interrupt's entry comes the instruction it interrupted.
 */
struct kernel_chain {
	const uint64_t *ips;
	unsigned int depth;
	unsigned int parent; /* the length of its lock part, which may be 0 */
	uint64_t link;	     /* arm64's link register at the sample, or 0 */
};

/* Recordings store these numbers. */
enum lock_unnamed {
	LOCK_NAMED,
	LOCK_UNNAMED_NO_CODE,  /* it cannot be read or decoded, or is too large to follow */
	LOCK_UNNAMED_NO_TYPES, /* no BTF for the kernel or the module */
	LOCK_UNNAMED_NO_CALL,  /* the parent's call is indirect, or does not lead to the lock */
	LOCK_UNNAMED_ARGUMENT, /* it was passed in by a frame that the chain lacks */
	LOCK_UNNAMED_UNTYPED,  /* reached through a void pointer, or arithmetic on one */
	LOCK_UNNAMED_GLOBAL,   /* at a fixed address that has no symbol */
	LOCK_UNNAMED_SEVERAL,  /* a different lock on different paths */
	LOCK_UNNAMED_REASONS,
};

/** The kind of lock that a kernel function works on, by its name alone. @name may be NULL. */
enum lock_type lock_type_of_function(const char *name);

/** A few words for the user, such as "reached through an untyped pointer". */
const char *lock_unnamed_reason(enum lock_unnamed reason);

/* Its strings live as long as the analysis. */
struct lock_identity {
	const char *name; /* never NULL: if unnamed, a description such as "[mutex in pipe_read]" */
	enum lock_unnamed unnamed;
	enum lock_type type;
	bool partial; /* as "wait_queue_head.lock": what embeds it is unknown, so prefer another */
	uint64_t address; /* of a global, else 0 */
	/*
	 * The outermost frame that the name depends on. For a held lock it may be the end of the
	 * call that took it. A waiter and a holder with one site mean one lock, named or not.
	 */
	uint64_t site;
};

struct held_lock {
	struct lock_identity lock;
	unsigned int frame; /* the holder's index in the chain */
	bool by_link;	    /* the holder is at @link, between frames 0 and 1; @frame is 1 */
	bool certain;	    /* on every path; else it may hold */
	bool shared;	    /* taken for reading */
};

/* The lock is at the value of a register at the sample, plus @offset. */
struct lock_address {
	int reg; /* its DWARF number, or -1 if @offset is the whole address */
	int64_t offset;
	enum lock_type type;
};

typedef struct lock_flow LockFlow;

/** @code is copied. NULL for a machine that it does not know. */
struct lock_flow *lock_flow_create(const struct kernel_code *code);
void lock_flow_destroy(struct lock_flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockFlow, lock_flow_destroy)

/*
 * A chain's lock is that of the outermost lock function in its lock part, wrappers aside. So the
 * classes that found @parent decide between a mutex and the spinlock inside it.
 */

/** A bit for each DWARF register that lock_flow_address() can name. It needs no analysis. */
uint64_t lock_flow_registers(unsigned int machine);

/**
 * False if no register is known to hold it. It needs no types. Without a lock part, the lock is
 * that of lock_flow_irq_unlock().
 */
bool lock_flow_address(struct lock_flow *flow, const struct kernel_chain *chain,
		       struct lock_address *ret);

/** Uses frames above the parent only where the lock was passed down through them. */
struct lock_identity lock_flow_name(struct lock_flow *flow, const struct kernel_chain *chain);

/**
 * For a lock that is known to lie at @offset in an allocation of more than @size_above and at most
 * @size_max bytes: its name, if just one such structure fits what the code does. Otherwise NULL.
 */
const char *lock_flow_name_in_object(struct lock_flow *flow, const struct kernel_chain *chain,
				     uint32_t size_above, uint32_t size_max, uint64_t offset);

/** The name of a lock in a global variable, as lock_flow_name() gives it, or NULL. */
const char *lock_flow_global_name(struct lock_flow *flow, uint64_t address, enum lock_type type);

/**
 * Appends a struct held_lock to @ret for each lock that the sample holds, innermost first. A lock
 * that it still waits for, or that a callee has dropped, is left out. False if some frame's code
 * could not be followed, so that there may be more. It needs no lock part.
 */
bool lock_flow_held(struct lock_flow *flow, const struct kernel_chain *chain, GArray *ret);

/* What the code says about the call that left the parent. */
struct lock_call {
	uint64_t via; /* the function that it called, if that then jumped to the lock code; or 0 */
	bool wrong; /* it cannot have led to the frame below it, as after a precise event's skid */
	unsigned int parent; /* the first frame from the parent on whose call can have; 0 if none */
};

struct lock_call lock_flow_call(struct lock_flow *flow, const struct kernel_chain *chain);

/**
 * Whether the sampled instruction directly follows an inlined unlock that turned interrupts back
 * on. The leaf is then the lock's parent, whatever @chain's says, and *@ret is its lock.
 */
bool lock_flow_irq_unlock(struct lock_flow *flow, const struct kernel_chain *chain,
			  struct lock_identity *ret);

/** Whether that can be so at @address. It reads one instruction, and any thread may call it. */
bool code_follows_irq_enable(const struct kernel_code *code, uint64_t address);
