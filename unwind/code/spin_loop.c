#include "unwind/code/spin_loop.h"

/* The most instructions in each kind of loop. A longer one is doing work of its own. */
static const unsigned int longest[] = {
	[WAIT_PAUSE] = 48,
	[WAIT_EXCHANGE] = 10,
	[WAIT_POLL] = 4,
	[WAIT_TEST] = 0,
};

/* A breadth-first search for the shortest way from an instruction back to itself. */
struct search {
	const GArray *instructions;
	int origin;
	unsigned int count;
	struct visit {
		int index;
		int from; /* in @visits, or -1 */
		unsigned int length;
	} visits[256];
};

static const struct instruction *at(const struct search *search, int index)
{
	return &g_array_index(search->instructions, struct instruction, index);
}

static bool may_be_in_loop(const struct instruction *origin, const struct instruction *instruction)
{
	enum wait_role kind = origin->wait;

	/* A loop that pauses may ask something on each turn, such as whether the owner runs. */
	if (kind == WAIT_PAUSE)
		return true;
	if (kind == WAIT_EXCHANGE)
		return instruction->flow != FLOW_CALL;
	/* Compilers unroll even this. */
	if (g_str_equal(instruction->text, origin->text))
		return true;
	return instruction->wait == WAIT_TEST || instruction->flow == FLOW_BRANCH ||
	       instruction->flow == FLOW_JUMP;
}

static void visit(struct search *search, int index, int from)
{
	const struct instruction *origin = at(search, search->origin);
	unsigned int length = search->visits[from].length + 1;

	if (index < 0 || length > longest[origin->wait] ||
	    search->count == G_N_ELEMENTS(search->visits) ||
	    !may_be_in_loop(origin, at(search, index)))
		return;
	for (unsigned int i = 0; i < search->count; i++) {
		if (search->visits[i].index == index)
			return;
	}
	search->visits[search->count++] = (struct visit){ index, from, length };
}

static void mark_loop(const GArray *instructions, int origin, bool *marks)
{
	struct search search = { instructions, origin, 1, { { origin, -1, 1 } } };

	for (int i = 0; i < (int)search.count; i++) {
		const struct instruction *here = at(&search, search.visits[i].index);
		int next = -1, target = -1;

		if (here->flow != FLOW_JUMP && here->flow != FLOW_STOP)
			next = instruction_at(instructions, here->address + here->size);
		if (here->target && here->flow != FLOW_CALL)
			target = instruction_at(instructions, here->target);
		if (next == origin || target == origin) {
			for (int step = i; step >= 0; step = search.visits[step].from)
				marks[search.visits[step].index] = true;
			return;
		}
		visit(&search, next, i);
		visit(&search, target, i);
	}
}

bool *spin_loops_find(const GArray *instructions)
{
	bool *marks = g_new0(bool, instructions->len);

	for (unsigned int i = 0; i < instructions->len; i++) {
		if (longest[g_array_index(instructions, struct instruction, i).wait])
			mark_loop(instructions, i, marks);
	}
	return marks;
}
