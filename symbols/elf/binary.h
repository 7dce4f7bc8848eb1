/*
 * An ELF file with its separate debug file. An "offset" is a position in the file, which is what
 * mappings give; an "address" is as linked. One thread at a time may use a binary.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/build_id.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symtab.h"

/* Where separate debug files are looked for, besides the usual places. */
struct debug_search {
	const char *root; /* tried before "/": --symfs, or another mount namespace; may be NULL */
	bool debuginfod;
};

typedef struct binary Binary;

/** Opens only a regular file. @search is copied and may be NULL. */
struct binary *binary_open(const char *path, const struct debug_search *search, GError **error);
/**
 * The same from a descriptor, which stays the caller's and may be closed at once. Only the headers
 * are read so far. Should the file change, what was not yet read of it is missing.
 * @path is for messages and for finding debug files.
 */
struct binary *binary_open_fd(int fd, const char *path, const struct debug_search *search,
			      GError **error);
/** The same from bytes, which are copied and may be compressed. */
struct binary *binary_open_bytes(GBytes *bytes, const char *path, const struct debug_search *search,
				 GError **error);
/** This process's own vdso. */
struct binary *binary_open_vdso(const struct debug_search *search, GError **error);
void binary_destroy(struct binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_destroy)

/* All that the functions below return lives as long as @binary. */

const char *binary_path(const struct binary *binary);
/** Its size is 0 if the file has none. */
const struct build_id *binary_build_id(const struct binary *binary);
/** EM_X86_64, EM_AARCH64 and so on. */
unsigned int binary_machine(const struct binary *binary);
Elf *binary_elf(const struct binary *binary);
struct elf_file *binary_file(const struct binary *binary);

/** The separate debug file, looked for on first use. NULL if there is none. */
Elf *binary_debug_elf(struct binary *binary);
/** From the file itself or else from its debug file. NULL if neither has any.
 * It has no locations of variables. */
Dwarf *binary_dwarf(struct binary *binary);

/** Each is false outside the loaded segments. */
bool binary_offset_to_address(const struct binary *binary, uint64_t offset, uint64_t *ret);
bool binary_address_to_offset(const struct binary *binary, uint64_t address, uint64_t *ret);

/** NULL unless the file has all @size bytes at @offset. */
const void *binary_bytes(const struct binary *binary, uint64_t offset, size_t size);

/**
 * The functions by offset, not demangled, read on first use from the symbol tables, the debug file
 * and .gnu_debugdata. PLT entries are called "NAME@plt". Never NULL.
 */
const struct symtab *binary_functions(struct binary *binary);

/**
 * Source lines at an address, the innermost inlined function first and the real one last. Returns
 * how many, 0 without debug information. Function names are not demangled, and are NULL
 * where DWARF gives none.
 */
unsigned int binary_lines(struct binary *binary, uint64_t address, const struct source_line **ret);
/** Why debug information that the file has gave less than it should, so far. Else NULL. */
const char *binary_lines_problem(const struct binary *binary);
