/* How the data-flow pass reads a kernel: the running one, a vmlinux or a test's bytes. */
#pragma once

#include "symbols/kernel/types.h"
#include "symbols/symbol.h"

/* Addresses are those of the chains. Names that the callbacks give must outlive the analysis. */
struct kernel_code {
	unsigned int machine;	    /* EM_X86_64 or EM_AARCH64 */
	struct kernel_types *types; /* borrowed; NULL without BTF */
	bool unpatched; /* as linked, so that static keys and alternatives may go either way */

	/* The function that holds @address. *@module_ret is NULL for the kernel proper. */
	bool (*function)(void *context, uint64_t address, struct symbol *ret,
			 const char **module_ret);
	/* The variable that holds @address. May be NULL, and is asked late and rarely. */
	bool (*variable)(void *context, uint64_t address, struct symbol *ret);
	/* The address of the kernel proper's function or variable @name, or 0. May be NULL. */
	uint64_t (*address_of)(void *context, const char *name);
	/* Code, or constant data such as a jump table. False unless all of it could be read. */
	bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
	void *context;
	uint64_t text_start; /* _stext, from which a global without a symbol is described; or 0 */
};
