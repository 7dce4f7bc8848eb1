/* The symbol tables of an ELF file, and the functions that they describe. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "symbols/symtab.h"

struct elf_symbol {
	const char *name; /* never empty; it lives as long as the Elf */
	uint64_t address, size;
	uint64_t section_end;
	unsigned int section;
	unsigned char type, binding; /* STT_*, STB_* */
	bool in_code;
};

/* Walks the symbols that are defined in a loaded section. */
struct elf_symbols {
	Elf *elf;
	Elf_Data *data;
	size_t strings;
	int next;
	unsigned int section; /* the one that @section_header describes */
	GElf_Shdr section_header;
	size_t name_bytes; /* so far */
};

/** @type is SHT_SYMTAB or SHT_DYNSYM. False if @elf has no such table, or is NULL. */
bool elf_symbols_open(struct elf_symbols *symbols, Elf *elf, unsigned int type);
bool elf_symbols_next(struct elf_symbols *symbols, struct elf_symbol *ret);

/** NULL if @elf has no section of this name with contents. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header_ret);

/**
 * The functions by address, with one name each. @debug and @mini_debug may be NULL. Names are
 * borrowed from all three.
 */
struct symtab *elf_functions(Elf *elf, Elf *debug, Elf *mini_debug);
