/* Choosing the kernel's symbols: the user's files first, then whatever is known to fit. */
#pragma once

#include "profiler/model/kernel/debug_files.h"

/* What was chosen. It owns all it points to. */
struct kernel_choice {
	struct kallsyms *symbols; /* NULL if there are none */
	char *origin;
	char *why_none; /* a sentence with the remedy, if there are none */
	bool is_stored;
	bool is_running; /* they are the running kernel's, as it is now */
};

void kernel_choice_clear(struct kernel_choice *choice);

struct kernel_source;

/** All four arguments must outlive the result. */
struct kernel_source *kernel_source_create(const struct kernel_layout *layout,
					   struct kernel_debug *debug,
					   const struct symbol_options *options, GPtrArray *notes);
void kernel_source_destroy(struct kernel_source *source);

/* As the functions of kernel.h; the last is kernel_load(). @ret starts zeroed. */
void kernel_source_prefetch(struct kernel_source *source);
bool kernel_source_is_ready(const struct kernel_source *source);
bool kernel_source_needs_returns(const struct kernel_source *source);
bool kernel_source_choose(struct kernel_source *source, const uint64_t *returns, size_t count,
			  struct kernel_choice *ret, GError **error);
