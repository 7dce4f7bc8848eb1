/* The code of some kernel functions, as a recording carries it.
 * docs/reference/file-format.md has the format. */
#pragma once

#include <stdint.h>

#include "symbols/error.h"

typedef struct stored_code StoredCode;

struct stored_code *stored_code_create(void);
void stored_code_destroy(struct stored_code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredCode, stored_code_destroy)

/** Copies one function, unless one that starts at @address is there. */
void stored_code_add(struct stored_code *code, uint64_t address, const void *bytes, size_t size);
/** The bytes of all functions. */
size_t stored_code_size(const struct stored_code *code);

/** NULL unless one function holds all @size bytes. They live as long as @code, which may be NULL.
 */
const void *stored_code_find(const struct stored_code *code, uint64_t address, size_t size);

/** NULL if there is no code. */
GBytes *stored_code_encode(const struct stored_code *code);
/** @bytes is untrusted, and nothing is borrowed from it. */
struct stored_code *stored_code_decode(GBytes *bytes, GError **error);
