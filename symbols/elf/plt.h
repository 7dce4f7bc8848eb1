/* The stubs through which a program calls into shared libraries. */
#pragma once

#include <libelf.h>

#include "symbols/symtab.h"

/** "NAME@plt" for each stub of an x86-64 or arm64 file that @functions lacks. Both are by address.
 */
struct symtab *plt_entries(Elf *elf, const struct symtab *functions);
