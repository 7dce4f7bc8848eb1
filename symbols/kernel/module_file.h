/* A kernel module's file. It is not linked, so places in it are found by function name. */
#pragma once

#include "symbols/elf/binary.h"

struct module_file;

/** Takes over @binary. */
struct module_file *module_file_create(struct binary *binary);
void module_file_destroy(struct module_file *file);

/** As binary_lines(), at @offset bytes into @function. */
unsigned int module_file_lines(struct module_file *file, const char *function, uint64_t offset,
			       const struct source_line **ret);

/** The code there, without relocations. NULL unless the file has all @size bytes. */
const void *module_file_code(struct module_file *file, const char *function, uint64_t offset,
			     size_t size);
