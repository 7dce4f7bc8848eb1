/*
 * An ELF file that its owner may rewrite, truncate or blow up at any moment. It is read and not
 * mapped, so that what lprof has seen of it stays as it was, and only the parts in use are read.
 */
#pragma once

#include <libelf.h>
#include <stdint.h>
#include <sys/types.h>

#include "symbols/error.h"

struct elf_file;

/** @fd stays the caller's. Fails unless it is ELF, within docs/reference/root.md's limits. */
struct elf_file *elf_file_open(int fd, const char *path, GError **error);
/** The same for an @image, which is taken over, and which nobody else may use. */
struct elf_file *elf_file_of_image(GBytes *image, const char *path, GError **error);
void elf_file_close(struct elf_file *file);

/* What these return lives as long as @file. */

/** Ask elf_file_has_changed() before reading a new part through it. */
Elf *elf_file_elf(const struct elf_file *file);
/** NULL unless the file has all @size bytes at @offset, as they were when it was opened. */
const void *elf_file_bytes(struct elf_file *file, uint64_t offset, size_t size);

bool elf_file_has_changed(const struct elf_file *file);
uint64_t elf_file_size(const struct elf_file *file);
uid_t elf_file_owner(const struct elf_file *file);

/** False if its debug sections, once inflated, are past the limit. */
bool elf_file_dwarf_fits(struct elf_file *file);
/** The checksum of .gnu_debuglink. False if the file is too large to be worth it. */
bool elf_file_crc(const struct elf_file *file, uint32_t *ret);
