/* kallsyms has no build id, so whether it describes a recorded kernel is judged by its contents. */
#pragma once

#include "symbols/kernel/kallsyms.h"

enum match {
	MATCH_UNKNOWN,
	MATCH_YES,
	MATCH_NO,
};

struct return_check {
	enum match match;
	size_t tested;	   /* addresses in the kernel proper */
	size_t impossible; /* those where no call can return: in padding, or a function's first
			      bytes */
};

/** @returns are distinct return addresses. Less @slide, they are addresses of @kallsyms. */
struct return_check kallsyms_check_returns(const struct kallsyms *kallsyms, uint64_t slide,
					   const uint64_t *returns, size_t count);

/** Whether nearly all functions of @a are at the same distance from the start of text in @b. */
bool kallsyms_same_build(const struct kallsyms *a, const struct kallsyms *b);
