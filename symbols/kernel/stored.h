/* The symbols that a recording carries, as bytes: see docs/reference/file-format.md. */
#pragma once

#include "symbols/kernel/kallsyms.h"

GBytes *stored_kernel_encode(const struct kallsyms *kallsyms);
/** Nothing is borrowed from @data. */
struct kallsyms *stored_kernel_decode(const void *data, size_t size, GError **error);

/* What is kept of one mapped file, the vdso or one process's JIT code. */
struct stored_file {
	struct build_id build_id;
	struct symtab *functions; /* by file offset, not demangled */
};

typedef struct stored_files StoredFiles;

struct stored_files *stored_files_create(void);
void stored_files_destroy(struct stored_files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredFiles, stored_files_destroy)

/**
 * Copies those of @functions that cover one of @offsets, which may repeat and come in any order.
 * Give return addresses less 1. @key tells the file from all others, and is added once.
 * @build_id may be NULL.
 */
void stored_files_add(struct stored_files *files, const char *key, const struct build_id *build_id,
		      const struct symtab *functions, const uint64_t *offsets, size_t count);

/** NULL if there is none, or @files is NULL. It lives as long as @files. */
const struct stored_file *stored_files_find(const struct stored_files *files, const char *key);

GBytes *stored_files_encode(const struct stored_files *files);
/** Nothing is borrowed from @data. */
struct stored_files *stored_files_decode(const void *data, size_t size, GError **error);
