/* The running kernel's code, symbols and types, in the forms that the analyses read them. */
#pragma once

#include "profiler/capture/bpf/kernel_memory.h"
#include "symbols/memory/view.h"
#include "unwind/code/kernel_code.h"

typedef struct kernel_view {
	struct kernel_code code; /* its types are NULL until they are loaded */
	struct memory_view data; /* likewise */

	/* Private. */
	struct kernel_memory *memory;
} KernelView;

/** @symbols must outlive the result. Threads may share it, but for its types. */
struct kernel_view *kernel_view_open(const struct kallsyms *symbols, GError **error);
void kernel_view_close(struct kernel_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelView, kernel_view_close)

/** Reads the kernel's BTF, and a module's when it first matters. */
bool kernel_view_load_types(struct kernel_view *view, GError **error);
