/* The stubs through which a program calls into shared libraries. */
#pragma once

#include <libelf.h>

#include "symbols/symtab.h"

/** Adds "NAME@plt" for each stub of an x86-64 or arm64 file to @functions, which is by address. */
void plt_add_entries(Elf *elf, struct symtab *functions);
