#include "unwind/stack_walk.h"

#include "symbols/hash.h"

#define SITE_BITS 14

/* What is at a run-time address, so that a frame seen before costs one look-up. */
struct site {
	uint64_t address, version;
	const struct cfi_rule *rule; /* NULL if it has none */
	bool valid, mapped;
};

struct stack_walker {
	const struct arch *arch;
	struct site sites[1 << SITE_BITS]; /* a newcomer replaces what is in its slot */
};

struct stack_walker *stack_walker_create(const struct arch *arch)
{
	struct stack_walker *walker = g_new0(struct stack_walker, 1);

	walker->arch = arch;
	return walker;
}

void stack_walker_destroy(struct stack_walker *walker)
{
	g_free(walker);
}

static const struct site *find_site(struct stack_walker *walker, const struct code_map *map,
				    uint64_t address)
{
	uint64_t hash = hash_mix(map->version, address);
	struct site *site = &walker->sites[hash >> (64 - SITE_BITS)];
	struct cfi *cfi = NULL;
	uint64_t linked;

	if (site->valid && site->address == address && site->version == map->version)
		return site;
	*site = (struct site){ address, map->version, .valid = true };
	site->mapped = map->find(map->context, address, &cfi, &linked);
	if (site->mapped && cfi)
		site->rule = cfi_find(cfi, linked);
	return site;
}

/* Stacks grow down. Only a signal can switch to another, and only a leaf can have no frame. */
static bool moved_outwards(const struct stack_frame *frame, const struct cfi_rule *rule,
			   uint64_t sp, uint64_t caller_sp)
{
	return rule->signal || caller_sp > sp || (caller_sp == sp && frame->exact);
}

enum unwind_end stack_walk(struct stack_walker *walker, const struct code_map *map,
			   const struct registers *regs, const struct stack_copy *copy,
			   struct user_stack *stack)
{
	const struct arch *arch = walker->arch;
	struct stack_frame frame = { regs->values[arch->pc], .exact = true };
	const struct site *site = find_site(walker, map, frame.address);
	struct registers callers[2];

	for (stack->depth = 0; stack->depth < stack->limit;) {
		const struct cfi_rule *rule = site->rule;
		struct registers *caller = &callers[stack->depth % 2];
		enum cfi_step status = rule ? rule->step(rule, regs, copy, caller) : STEP_FAILED;

		/* A handler returns to the first byte of the signal trampoline. */
		frame.exact |= rule && rule->signal;
		stack->frames[stack->depth++] = frame;
		if (status == STEP_OUTERMOST)
			return UNWIND_COMPLETE;
		if (stack->depth == stack->limit)
			break;
		if (status == STEP_MISSING)
			return UNWIND_STACK_CUT;
		if (status == STEP_FAILED ||
		    !moved_outwards(&frame, rule, regs->values[arch->sp], caller->values[arch->sp]))
			return UNWIND_NO_TABLES;

		regs = caller;
		frame = (struct stack_frame){ regs->values[arch->pc], rule->signal };
		if (arch->machine == EM_AARCH64)
			frame.address = arm64_strip_signature(frame.address, 0);
		site = find_site(walker, map, frame.address - !frame.exact);
		if (!site->mapped)
			return UNWIND_NO_TABLES;
	}
	return UNWIND_LIMIT;
}
