/* The files behind the recorded kernel: vmlinux, modules and /proc/kcore. */
#pragma once

#include "profiler/model/kernel/layout.h"
#include "symbols/elf/binary.h"
#include "symbols/options.h"

struct kernel_debug;

/* A place in the recorded kernel. */
struct kernel_place {
	uint64_t address;
	const struct kernel_module *module; /* NULL in the kernel proper */
	struct symbol function;		    /* its name is not demangled, and NULL if unknown */
};

/** All three arguments must outlive the result. */
struct kernel_debug *kernel_debug_create(const struct kernel_layout *layout,
					 const struct symbol_options *options, GPtrArray *notes);
void kernel_debug_destroy(struct kernel_debug *debug);

/** Takes over a vmlinux that the user named. */
void kernel_debug_use(struct kernel_debug *debug, struct binary *vmlinux);
/** That one, or else the one with the recorded build id from the usual places, or NULL. */
struct binary *kernel_debug_vmlinux(struct kernel_debug *debug);
/** Where that vmlinux, which must exist, has what the recorded boot had at @recorded. */
uint64_t kernel_debug_linked_address(struct kernel_debug *debug, uint64_t recorded);

/** As kernel_lines(), but function names are not demangled and may be NULL. */
unsigned int kernel_debug_lines(struct kernel_debug *debug, const struct kernel_place *place,
				const struct source_line **ret);

/** As kernel_code(). @running says that the recorded boot is the one that runs now. */
bool kernel_debug_code(struct kernel_debug *debug, const struct kernel_place *place, bool running,
		       void *buffer, size_t size, GError **error);
