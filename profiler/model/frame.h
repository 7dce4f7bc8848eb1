/* Frames before and after naming. Samples are counted by location, and named once each. */
#pragma once

#include "profiler/model/user/dso.h"
#include "unwind/lock_parent.h"

/*
 * A place in the kernel or in a file, in one word, whatever process ran it and wherever it was
 * mapped. It means something only to the recording that gave it.
 */
typedef uint64_t location_t;

/* How much of each sample's chain a caller needs. Less is faster. */
enum chain_need {
	CHAIN_LEAF,
	CHAIN_LOCK_PARENT, /* enough to find the lock parent and its caller, if there is one */
	CHAIN_KERNEL,	   /* that, and all of the kernel's frames */
	CHAIN_FULL,
};

#define CHAIN_MAX 1024

/* Leaf first, without context markers. It has at least the sampled address. */
struct chain {
	unsigned int depth;
	bool may_lock; /* false if its callers were not asked for, or hold no lock code */
	location_t locations[CHAIN_MAX];
	uint64_t addresses[CHAIN_MAX]; /* as sampled */
};

/** The address of the next entry from *@index on that is in no mapping, or 0. Moves past it. */
uint64_t chain_next_unmapped(const struct chain *chain, unsigned int *index);

#define UNKNOWN_NAME "[unknown]"
#define CUT_OFF_NAME "[caller cut off]"
#define INLINED_UNLOCK_NAME "[inlined unlock]"

/* A named location. It lives as long as its recording; its two names are interned for good. */
struct frame {
	location_t location;
	const char *symbol;   /* or UNKNOWN_NAME */
	const char *dso_name; /* or UNKNOWN_NAME */
	struct dso *dso;      /* NULL in the kernel and outside all mappings */
	uint64_t address;     /* in the kernel as recorded, else the offset in @dso */
	uint64_t start, end;  /* of the function, likewise; both 0 if it is unknown */
	struct lock_role role;
	bool kernel;
	bool is_return; /* @address follows a call, so it is named by @address - 1 */
	bool inlined;	/* stands for a function that was inlined into the next frame */
	bool idle;	/* the idle task waits here */
};

/* A named chain, cut to --depth. */
struct trace {
	const struct frame *const *frames; /* leaf first */
	unsigned int depth;
	const struct frame *leaf; /* frames[0], unless that one is inlined */
	/*
	 * 1 if the leaf is just behind an inlined unlock that turned interrupts on. A frame called
	 * INLINED_UNLOCK_NAME, which the sample did not have, then comes before it as its lock
	 * code.
	 */
	unsigned int added;
	/* Found with or without --lock-parent. */
	struct lock_part lock;
	const struct frame *lock_function; /* the innermost, or NULL */
	const struct frame *lock_entry;	   /* the outermost, which the parent called, or NULL */
	/* For other time that is lock time with more classes selected: the class that does it. */
	unsigned int missed_class;
	/* An unlisted frame that stands between the sample and lock code, or NULL. */
	const struct frame *hidden_by;
	/*
	 * A precise event unwound from the parent's frame, and later than it sampled. So that frame
	 * may be the next function that the real parent called, and the frame above it the parent.
	 * Where the code tells, this is false, and the lock part reaches up to the real parent.
	 */
	bool parent_skidded;
	/* The parent is a wrapper, but the release that trimmed the chain did not know. */
	bool ends_in_wrapper;
	/*
	 * What the sample is charged to, and where the frames of that function begin: the leaf, or
	 * under --lock-parent the lock parent. If that was cut off, a frame called CUT_OFF_NAME
	 * stands in its place. @charged is frames[first] unless that one is inlined.
	 */
	const struct frame *charged;
	unsigned int first;
	/* Without inlined frames and before --depth, as @lock counts them. The kernel's come first.
	 */
	const struct frame *const *uncut;
	unsigned int uncut_depth, kernel_depth;
	bool by_parent; /* it was made under --lock-parent */
};
