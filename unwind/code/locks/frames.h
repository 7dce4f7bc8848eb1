/* A chain's frames as functions and calls, and the tail calls that the chain does not show. */
#pragma once

#include "unwind/code/lock_flow.h"
#include "unwind/code/locks/place.h"

#define FRAMES_MAX 160
#define ROUTE_MAX 4

struct lock_flow {
	struct program program;
	struct landmarks landmarks;
	GHashTable *owners;  /* an address in a chain -> its function, or that of a cold part */
	GHashTable *answers; /* a trail's addresses -> what it gave */
	GStringChunk *names;
};

struct frame {
	uint64_t ip;
	bool exact;		   /* it is no return address */
	struct function *function; /* NULL if unknown */
};

struct frames {
	struct lock_flow *flow;
	unsigned int depth, parent;
	bool linked; /* frame 1 comes from the link register */
	struct frame all[FRAMES_MAX + 1];
};

void frames_init(struct frames *frames, struct lock_flow *flow, const struct kernel_chain *chain);
/** The index in the chain of the frame at @index. */
unsigned int frames_chain_index(const struct frames *frames, unsigned int index);
/** The outermost frame of the lock part that is a lock function and no wrapper, or -1. */
int frames_lock_function(const struct frames *frames);

/** The innermost frame of the lock part that is a wrapper, or -1. */
int frames_wrapper(const struct frames *frames);
/** The lock that a wrapper is taking or dropping at @address. False if that is unclear. */
bool wrapped_lock(const struct program *program, const struct function_flow *flow, uint64_t address,
		  struct lock_event *ret);

/* These are NULL if the code cannot be followed there. */
const struct function_flow *frame_flow(const struct frames *frames, unsigned int index,
				       unsigned int levels);
const struct call *frame_call(const struct frames *frames, unsigned int index);

/* Each function jumps to the next. */
struct route {
	unsigned int length;
	struct function *functions[ROUTE_MAX];
};

/** The ways from @from to @to, both included: 0, 1, or 2 for more. *@ret is one of them. */
unsigned int route_find(struct program *program, struct function *from, struct function *to,
			struct route *ret);
/** Whether @function has a call or jump that leads to @to. *@ret then starts at its callee. */
bool function_calls(struct program *program, struct function *function, struct function *to,
		    struct route *ret);
/** After a precise event's skid, the frame from @index on that called @callee. 0 if in doubt. */
unsigned int frames_true_caller(const struct frames *frames, unsigned int index,
				struct function *callee);

/** The lock of @event, in the function of frame number @index. @site stands for that frame. */
struct lock_identity event_identity(const struct frames *frames, unsigned int index,
				    const struct function_flow *flow, unsigned int event,
				    uint64_t site);
