/* The function table of Go's runtime, which stripping leaves in a program. */
#pragma once

#include "symbols/elf/binary.h"

/**
 * Appends its functions to @table, by address. Names are borrowed from @binary. False, with nothing
 * added, if there is no such table or it is over the limits in docs/reference/symbols.md.
 */
bool go_functions_add(struct symtab *table, const struct binary *binary);
