/* What the parts of the pass share while it runs over one function. */
#pragma once

#include "unwind/code/flow/function_flow.h"

/* What is kept for each operation. */
struct step {
	struct junction *junctions; /* the states in which paths meet here */
	uint32_t origin;	    /* of the value that it makes, or 0 */
	uint32_t record;	    /* one more than the index of its call or access */
	bool noted;		    /* the last round has been here */
	bool reached, frameless;
	uint64_t may, must;
	uint64_t ahead; /* the events that it ends; at last, those that anything after it does */
};

/*
 * The pass goes round until nothing changes, and then once more to take notes. So the notes hold
 * nothing that was true of a loop's first round only.
 */
struct pass {
	struct program *program;
	const struct convention *convention;
	struct function_flow *flow;
	unsigned int levels;
	bool is_root; /* someone asked about this function, and not only about its caller */
	bool noting;
	GArray *operations;
	struct step *steps;
	GPtrArray *junctions, *pending;
	GHashTable *event_at; /* which event a site, or a callee's event at a site, stands for */

	GArray *exits; /* struct outcome */
	bool failed;
};

static inline const struct operation *pass_operation(const struct pass *pass, unsigned int index)
{
	return &g_array_index(pass->operations, struct operation, index);
}

/** Makes @state one that reaches the operation at @index. */
void pass_flow_to(struct pass *pass, unsigned int index, const struct state *state);
/** The value that the operation at @index makes, of the operands @a and @b. */
struct value pass_define(struct pass *pass, unsigned int index, enum origin_kind kind,
			 struct value a, struct value b);
/** Like function_flow(), but follows fewer of the callee's callees. */
const struct function_flow *pass_summary(struct pass *pass, struct function *callee);

/* These change @state by the operation at @index. False if the path ends or has gone on apart. */
bool transfer_data(struct pass *pass, unsigned int index, struct state *state);
bool transfer_inlined_lock(struct pass *pass, unsigned int index, struct state *state);
bool transfer_call(struct pass *pass, unsigned int index, struct state *state);

/** Takes or drops the lock that @event describes. Returns the events that began or ended. */
uint64_t locks_apply(struct pass *pass, unsigned int index, struct state *state,
		     const struct lock_event *event, bool doubtful);
/** Drops the spinlock at @address, if exactly that one is held. */
void locks_clear(struct pass *pass, unsigned int index, struct state *state, struct value address);

void outcomes_note_exit(struct pass *pass, const struct state *state);
void outcomes_finish(struct pass *pass);
