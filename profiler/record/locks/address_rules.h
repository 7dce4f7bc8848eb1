/*
 * Which register holds the lock's address, at each place in lock code. The lock functions are
 * analysed before the first sample, so that a draining thread seldom does more than look it up.
 */
#pragma once

#include "profiler/record/locks/path.h"
#include "profiler/record/locks/registers.h"
#include "unwind/code/lock_flow.h"

/* The rules that one thread has needed lately. Starts zeroed. */
struct recent_rules {
	struct recent_rule {
		uint64_t key;
		uint64_t bit; /* of the register in perf's masks, or 0 if @offset is all */
		int64_t offset;
		enum lock_type type;
	} rules[4096];
};

struct address_rules;

/** What @code and @symbols point to must outlive the result. */
struct address_rules *address_rules_create(const struct kernel_code *code,
					   const struct path_symbols *symbols);
void address_rules_destroy(struct address_rules *rules);

/** The address of @chain's lock, or 0 if the registers do not tell. Any thread may call it. */
uint64_t address_rules_apply(struct address_rules *rules, struct recent_rules *recent,
			     const struct kernel_chain *chain,
			     const struct taken_registers *registers, enum lock_type *type_ret);
