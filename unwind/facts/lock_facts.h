/*
 * What is known about a recording's locks: the results of the data-flow pass by call path, and the
 * names of lock addresses by time. A recorder fills one and stores it; a reader decodes it, or
 * fills it from a vmlinux. docs/reference/file-format.md gives the format.
 *
 * A path is kernel frames, leaf first, as a reader has them: without context markers or inlined
 * frames, and with arm64's link register in its place if link_register_is_caller().
 *
 * Results and their strings live as long as the table. Equal names are one pointer.
 */
#pragma once

#include "unwind/code/lock_flow.h"

/* The lock that a parent's call takes or drops. */
struct lock_site {
	struct lock_identity lock;
	uint64_t via;	 /* as in struct lock_call */
	bool irq_unlock; /* no call: the path starts just behind an inlined unlock */
	/* Where no call of the lock ends at the path's start: how many frames reach its caller. */
	unsigned int to_caller;
};

/* The locks that a sample holds, innermost first. */
struct lock_holds {
	bool complete; /* false if some frame's code could not be followed */
	unsigned int count;
	struct held_lock locks[];
};

/* What lay at an address from @first_ns to @last_ns, by the samples' clock. */
struct lock_span {
	uint64_t address;
	uint64_t first_ns, last_ns;
	const char *name; /* NULL only when adding, to say that nothing is known of that time */
	bool named;	  /* else @name is a description, such as "[kmalloc-cg-192+0]" */
};

typedef struct lock_facts LockFacts;

struct lock_facts *lock_facts_create(void);
void lock_facts_destroy(struct lock_facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockFacts, lock_facts_destroy)

/**
 * @path starts at a lock parent, as any set of kernel classes finds it, and may go on to the root.
 * After an inlined unlock that turns interrupts on, it starts at the leaf. NULL if unknown.
 */
const struct lock_site *lock_facts_site(const struct lock_facts *facts, const uint64_t *path,
					unsigned int depth);

/** Whether @address directly follows an inlined unlock that turns interrupts on. */
bool lock_facts_is_irq_unlock(const struct lock_facts *facts, uint64_t address);

/** Whether some site's lock was passed down to this frame, so that its name needs the caller. */
bool lock_facts_path_goes_on(const struct lock_facts *facts, uint64_t address);

/** @path is a sample's whole kernel chain. NULL if it holds no lock. */
const struct lock_holds *lock_facts_holds(const struct lock_facts *facts, const uint64_t *path,
					  unsigned int depth);

/** NULL unless one name held for @address throughout the samples from @first_ns to @last_ns. */
const struct lock_span *lock_facts_span(const struct lock_facts *facts, uint64_t address,
					uint64_t first_ns, uint64_t last_ns);

/** Sentences that say what the recorder lacked, such as BTF, and what would help. */
const GPtrArray *lock_facts_caveats(const struct lock_facts *facts);

/** Whether some span is for @address. */
bool lock_facts_has_address(const struct lock_facts *facts, uint64_t address);

/** Whether something was left out because the table had reached its limits. */
bool lock_facts_is_full(const struct lock_facts *facts);
bool lock_facts_has_sites(const struct lock_facts *facts);

/* These copy what they are given. A site gives way only to one with a name. */
void lock_facts_add_site(struct lock_facts *facts, const uint64_t *path, unsigned int depth,
			 const struct lock_site *site);
void lock_facts_add_holds(struct lock_facts *facts, const uint64_t *path, unsigned int depth,
			  const struct held_lock *locks, unsigned int count, bool complete);
void lock_facts_add_span(struct lock_facts *facts, const struct lock_span *span);
void lock_facts_add_caveat(struct lock_facts *facts, const char *sentence);

/** How many frames of @path, which starts at the parent, decided @lock's name. 0 if too many. */
unsigned int lock_site_depth(const uint64_t *path, unsigned int depth,
			     const struct lock_identity *lock);

/** Runs the pass on @chain, which has a lock part and its parent. Gives what is then known. */
const struct lock_site *lock_facts_learn_site(struct lock_facts *facts, struct lock_flow *flow,
					      const struct kernel_chain *chain);
/** The same for a leaf that is behind an inlined unlock. NULL if it is not. */
const struct lock_site *lock_facts_learn_irq_unlock(struct lock_facts *facts,
						    struct lock_flow *flow,
						    const struct kernel_chain *chain);
/** The same for the locks that it holds. Its parent is the one that all kernel classes give. */
const struct lock_holds *lock_facts_learn_holds(struct lock_facts *facts, struct lock_flow *flow,
						const struct kernel_chain *chain);

/** NULL if the table is empty. */
GBytes *lock_facts_encode(const struct lock_facts *facts);
/** What has changed since the last call, or all at the first. NULL if that is nothing. */
GBytes *lock_facts_encode_news(struct lock_facts *facts);
/** Adds what @bytes hold, which is untrusted. After a failure, some of it may have been added. */
bool lock_facts_decode(struct lock_facts *facts, GBytes *bytes, GError **error);
