/* The one lock-parent walk, and the depth rule that rests on it. */
#pragma once

#include "symbols/kernel/locks.h"

/* How many frames of any name may lie below a waiting function. */
#define LOCK_UNLISTED_MAX 4
/* Neither walk below looks further than this past the leaf, or past a frame that has a role. */
#define LOCK_REACH 8

/* A call chain, leaf first: kernel frames, then user frames. */
struct lock_chain {
	unsigned int depth;
	unsigned int kernel_depth;
	/* Asked only for the frames that the walk reaches. */
	struct lock_role (*role)(const void *context, unsigned int index);
	const void *context;
};

struct lock_part {
	unsigned int length; /* 0 if the sample is not lock time; else the parent's index */
	unsigned int inner;  /* the index of the innermost lock function */
	unsigned int outer;  /* and of the outermost, which the parent called */
	bool cut_off;	     /* the chain ends before the parent */
	bool irqs_off;	     /* a release that is sampled where it turns interrupts back on */
	enum lock_kind kind;
};

/** @classes says what lock code is. With LOCK_TEXT alone, a lock part holds nothing else. */
struct lock_part lock_part_find(const struct lock_chain *chain, unsigned int classes);

/**
 * Whether kernel lock code stands above @part, which may be empty, behind frames that the walk does
 * not pass. If so, *@ret is the index of the outermost of those.
 */
bool lock_part_is_hidden(const struct lock_chain *chain, unsigned int classes,
			 const struct lock_part *part, unsigned int *ret);

/** How many of @chain_depth frames --depth @depth keeps: the lock part counts as one. */
unsigned int depth_keep(const struct lock_part *part, unsigned int chain_depth, unsigned int depth);
