/* Finds the functions of test programs. */
#pragma once

#include "symbols/elf/binary.h"

/** The first function that is called @name, mangled or not. NULL if there is none. */
const struct symbol *binary_function_named(struct binary *binary, const char *name);
