/* The recorded kernel: which symbols describe it, and whether they can be trusted. */
#pragma once

#include "profiler/perfdata/records.h"
#include "symbols/options.h"

struct binary;
struct kernel;

struct kernel_function {
	struct symbol symbol; /* at the recorded boot's addresses; the name is NULL if unknown */
	const char *dso;      /* "[kernel.kallsyms]" or "[ext4]"; never NULL */
	bool in_lock_text;
};

/** All three arguments must outlive the result. */
struct kernel *kernel_create(const struct header *header, const struct symbol_options *options,
			     GPtrArray *notes);
void kernel_destroy(struct kernel *kernel);

/** Takes a kernel-mode MMAP or a KSYMBOL record, before or after kernel_load(). */
void kernel_apply(struct kernel *kernel, const struct sideband *record);

/**
 * Starts reading the likely symbols on another thread, to overlap with reading samples. Optional;
 * call it when the first sample has come.
 */
void kernel_prefetch(struct kernel *kernel);

/** False while that thread runs, so that kernel_load() would wait for it. */
bool kernel_is_ready(const struct kernel *kernel);

/** Whether kernel_load() can judge the symbols only by return addresses. */
bool kernel_needs_returns(const struct kernel *kernel);

/**
 * Chooses, relocates and checks the symbols, given distinct return addresses from the recording's
 * kernel chains. It fails only if a file that the user named is unreadable or does not match.
 * Having no symbols is a note. Call it once, before the functions below.
 */
bool kernel_load(struct kernel *kernel, const uint64_t *returns, size_t count, GError **error);

/** For report headers: "stored in the recording", "kallsyms.txt (unverified)", "none". */
const char *kernel_origin(const struct kernel *kernel);
bool kernel_has_symbols(const struct kernel *kernel);
bool kernel_is_preempt_rt(const struct kernel *kernel);

/** It grows whenever a module is loaded or removed: see module_loads.h. */
unsigned int kernel_module_epoch(const struct kernel *kernel);
/** Whether @address is in the kernel proper, which needs no symbols to tell. */
bool kernel_has_address(const struct kernel *kernel, uint64_t address);
/** The vmlinux that fits, or NULL. *@slide_ret is a recorded address less the linked one. */
struct binary *kernel_vmlinux(struct kernel *kernel, uint64_t *slide_ret);

/** The strings live as long as @kernel. */
struct kernel_function kernel_function_in(struct kernel *kernel, uint64_t address,
					  unsigned int epoch);
/** The same as the recording began. */
struct kernel_function kernel_function(struct kernel *kernel, uint64_t address);

/** As dso_lines(), from vmlinux or a module's debug file. */
unsigned int kernel_lines(struct kernel *kernel, uint64_t address, const struct source_line **ret);

/** Copies code from vmlinux, a module or /proc/kcore. The error says what to install. */
bool kernel_code(struct kernel *kernel, uint64_t address, void *buffer, size_t size,
		 GError **error);
/** Gives kernel_code() one more way to the running kernel's memory, or with NULL takes it away. */
void kernel_set_reader(struct kernel *kernel,
		       bool (*read)(uint64_t address, void *buffer, size_t size));
