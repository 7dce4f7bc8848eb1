/* The user frames of samples that carry registers and a copy of the stack. */
#pragma once

#include "profiler/model/user/dso.h"
#include "unwind/stack_walk.h"

struct unwinder_mapping {
	struct dso *dso;
	uint64_t start, end;
	uint64_t offset; /* in @dso, of @start */
};

/* The sampled process, as it was at the time. */
struct unwinder_process {
	/* False if no code is mapped at @address. */
	bool (*find)(void *context, uint64_t address, struct unwinder_mapping *ret);
	void *context;
	/* Equal for two samples only if their mappings are, whichever processes they are from. */
	uint64_t version;
};

struct unwinder;

/** @header must outlive the result, and so must each dso that it is shown. */
struct unwinder *unwinder_create(const struct header *header);
void unwinder_destroy(struct unwinder *unwinder);

/**
 * Fills @stack, whose first frame is where the program was. It stays empty if the sample has no
 * user registers, as in a kernel thread (UNWIND_COMPLETE), or is from an architecture that lprof
 * cannot unwind (UNWIND_NO_TABLES).
 */
enum unwind_end unwinder_user_stack(struct unwinder *unwinder, const struct sample *sample,
				    const struct unwinder_process *process,
				    struct user_stack *stack);

/** The register that has bit @number in perf's masks. False if it was not recorded. */
static inline bool sample_register(const struct sample_regs *regs, unsigned int number,
				   uint64_t *ret)
{
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE || !(regs->mask >> number & 1))
		return false;
	*ret = regs->values[__builtin_popcountll(regs->mask & ((1ULL << number) - 1))];
	return true;
}
