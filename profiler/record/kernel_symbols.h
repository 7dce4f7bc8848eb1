/*
 * The running kernel's symbols, made ready on a thread while events are opened. They are complete
 * before the first sample, so every chain is trimmed and reading them disturbs no profile.
 */
#pragma once

#include "symbols/kernel/lock_ranges.h"

/* Starts zeroed. After kernel_symbols_wait(), the first three are NULL if the symbols could not be
 * read. */
struct kernel_symbols {
	struct kallsyms *kallsyms;
	struct lock_ranges *ranges;
	GBytes *encoded;
	GArray *modules; /* as modules_list() gave them last; at first, before @kallsyms was read */

	/* Private. */
	GThread *thread;
	const GRegex *lock_func;
};

/** @lock_func may be NULL, and must last until kernel_symbols_wait(). */
void kernel_symbols_load(struct kernel_symbols *symbols, const GRegex *lock_func);
/** If loading was begun and failed, says in @notes what would help. */
void kernel_symbols_wait(struct kernel_symbols *symbols, GPtrArray *notes);
void kernel_symbols_clear(struct kernel_symbols *symbols);
