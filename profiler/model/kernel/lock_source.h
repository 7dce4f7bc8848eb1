/*
 * Where a reader learns about the recorded kernel's locks: from what the recorder stored, or from
 * the code of a vmlinux that the user named. Addresses are the recorded boot's.
 */
#pragma once

#include "profiler/model/kernel/kernel.h"
#include "unwind/facts/lock_facts.h"

struct lock_source;

/** Reads nothing yet. All four arguments must outlive the result. */
struct lock_source *lock_source_create(const struct header *header, struct kernel *kernel,
				       const struct symbol_options *options, GPtrArray *notes);
void lock_source_destroy(struct lock_source *source);

/** What the recording has stored so far; on a pipe it grows. It lives as long as @source. */
const struct lock_facts *lock_source_facts(struct lock_source *source);

/** Whether any lock can have a name. */
bool lock_source_has_names(const struct lock_source *source);
/** Whether holders can be found, as far as the chains reach. */
bool lock_source_has_holders(const struct lock_source *source);
/** Whether a sample's address field is its lock's. */
bool lock_source_has_addresses(const struct lock_source *source);

/** Whether naming a lock may need the caller of the frame at @address too. */
bool lock_source_needs_caller(struct lock_source *source, uint64_t address);

/* The rest needs the kernel's symbols loaded. The strings live as long as @source. */

/** Whether a sample at @address directly follows an inlined unlock that turned interrupts on. */
bool lock_source_is_irq_unlock(struct lock_source *source, uint64_t address);
/** Whether it does, or may yet turn out to. */
bool lock_source_may_be_irq_unlock(struct lock_source *source, uint64_t address);

/** For a chain that was unwound later than its leaf: the frame that called the lock, or 0. */
unsigned int lock_source_true_parent(struct lock_source *source, const struct kernel_chain *chain);

/**
 * The lock that @chain's parent takes or drops; behind an inlined unlock, that is frame 0. False if
 * nothing is known.
 */
bool lock_source_site(struct lock_source *source, const struct kernel_chain *chain,
		      struct lock_identity *ret);

/** Sets @ret, of struct held_lock, to what @chain holds. False if it may hold more than that. */
bool lock_source_held(struct lock_source *source, const struct kernel_chain *chain, GArray *ret);

/** Adds to @notes a sentence for each thing that was lacking, such as BTF. */
void lock_source_caveats(struct lock_source *source, GPtrArray *notes);
