/* A kernel and its modules from their ELF files, placed and linked as if they were loaded. */
#pragma once

#include <libelf.h>

#include "unwind/code/kernel_code.h"

typedef struct linked_kernel {
	struct kernel_code code; /* without types */
	GPtrArray *parts;	 /* struct linked_part: the kernel, and then its modules */
	GHashTable *addresses;	 /* by name, of every symbol */
} LinkedKernel;

struct linked_part {
	char *module; /* NULL for the kernel */
	struct symtab *functions, *variables;
	GArray *sections; /* struct linked_section, by their number in the file */
};

struct linked_section {
	uint64_t address, size;
	uint8_t *bytes; /* NULL if it is not loaded */
};

struct linked_kernel *linked_kernel_create(void);
void linked_kernel_destroy(struct linked_kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkedKernel, linked_kernel_destroy)

/** The kernel comes first, with a NULL @module. Nothing is borrowed from @elf, which is trusted. */
const struct linked_part *linked_kernel_add(struct linked_kernel *kernel, Elf *elf,
					    const char *module);
/** 0 if there is no such symbol. */
uint64_t linked_kernel_address(const struct linked_kernel *kernel, const char *name);
