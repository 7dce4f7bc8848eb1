/* A kernel's functions and section markers, as one boot placed them. */
#pragma once

#include <libelf.h>

#include "symbols/error.h"
#include "symbols/symtab.h"

/* Also what kallsyms lists as if it were a module: "bpf", "__builtin__ftrace". */
struct kallsyms_module {
	char *name;    /* without brackets */
	uint64_t base; /* the page of its first code */
	struct symtab *functions;
	struct symtab *variables;
};

/* Owns all it points to. A marker that the source does not have is 0. */
typedef struct kallsyms {
	uint64_t text, stext, etext, edata; /* _text and so on */
	uint64_t lock_start, lock_end;
	struct symtab *functions; /* of the kernel proper; padding between them has no symbol */
	struct symtab *variables; /* only with CONFIG_KALLSYMS_ALL, or from vmlinux; not stored */
	GPtrArray *modules;	  /* struct kallsyms_module */
} Kallsyms;

struct kallsyms *kallsyms_create(void);
void kallsyms_destroy(struct kallsyms *kallsyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kallsyms, kallsyms_destroy)

/** Appends an empty module. */
struct kallsyms_module *kallsyms_add_module(struct kallsyms *kallsyms, const char *name,
					    size_t length);

/**
 * Parses the text of kallsyms or System.map, in any order. Fails if it is not that, or if its
 * addresses are hidden. Nothing is borrowed from @text.
 */
struct kallsyms *kallsyms_parse(const void *text, size_t size, GError **error);

/** The same for a file or pipe, which may be compressed: "/proc/kallsyms". Errors name it. */
struct kallsyms *kallsyms_read(const char *path, GError **error);

/**
 * The same, but a file is read only once however many recordings or threads ask. Destroy the
 * result as usual, and do not change it: it is shared.
 */
struct kallsyms *kallsyms_read_once(const char *path, GError **error);

/** The same from the symbol table of vmlinux. Nothing is borrowed from @elf. */
struct kallsyms *kallsyms_from_elf(Elf *elf, GError **error);

/** NULL if no function covers @address. *@module_ret is NULL for the kernel proper. */
const struct symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address,
				   const struct kallsyms_module **module_ret);

/** The variable of the kernel or of a module that holds @address, or NULL. */
const struct symbol *kallsyms_find_variable(const struct kallsyms *kallsyms, uint64_t address);

/** The kernel's own in_lock_functions(). */
static inline bool kallsyms_in_lock_text(const struct kallsyms *kallsyms, uint64_t address)
{
	return kallsyms->lock_start && kallsyms->lock_start <= address &&
	       address < kallsyms->lock_end;
}
