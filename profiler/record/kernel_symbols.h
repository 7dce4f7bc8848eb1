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
	struct loaded_symbols *loaded;
	GThread *thread;
	const GRegex *lock_func;
};

/** @lock_func may be NULL, and must outlive @symbols. */
void kernel_symbols_load(struct kernel_symbols *symbols, const GRegex *lock_func);
/** If loading was begun and failed, says in @notes what would help. */
void kernel_symbols_wait(struct kernel_symbols *symbols, GPtrArray *notes);
/** In place of both: shares the @earlier ones, or reads them again if the kernel's have changed. */
void kernel_symbols_renew(struct kernel_symbols *symbols, const struct kernel_symbols *earlier);
void kernel_symbols_clear(struct kernel_symbols *symbols);
