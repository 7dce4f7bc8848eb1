/* Functions by address: the one table behind kallsyms, ELF files, JIT maps and stored symbols. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "symbols/symbol.h"

typedef struct symtab Symtab;

struct symtab *symtab_create(void);
void symtab_destroy(struct symtab *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symtab, symtab_destroy)

/** @name must outlive @table. Add in ascending order, or call symtab_settle() afterwards. */
void symtab_add(struct symtab *table, uint64_t start, uint64_t end, const char *name);
/** A copy of @length bytes of @name, terminated, that lives as long as @table. */
const char *symtab_keep(struct symtab *table, const char *name, size_t length);

/**
 * Sorts code that was generated at run time. Where two functions used the same addresses, nothing
 * says which of them a sample hit, so both go. Returns how many went.
 */
size_t symtab_settle(struct symtab *table);

/**
 * Sorts them too, but where several used an address, the one that was added last keeps it. Returns
 * whether any lost an address to another name.
 */
bool symtab_settle_latest(struct symtab *table);

/** NULL if no symbol covers @address, or @table is NULL. It lives until @table changes. */
const struct symbol *symtab_find(const struct symtab *table, uint64_t address);
/** The first that is called @name, or NULL, also if @table is. It searches them all. */
const struct symbol *symtab_find_name(const struct symtab *table, const char *name);
/** All of them, in ascending order. */
const struct symbol *symtab_symbols(const struct symtab *table, size_t *count_ret);
