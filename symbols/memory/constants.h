/*
 * Most kernels list no data symbols, but their code holds the addresses of their variables. These
 * are only candidates: the caller tries each against what it expects to find there.
 */
#pragma once

#include "symbols/memory/view.h"

/** Appends to @ret, an array of uint64_t, whatever in @function's code may be an address. */
void constants_in_function(const struct memory_view *view, const char *function, GArray *ret);

/** Whether @address may be that of one of the kernel's own variables. */
bool constant_is_in_image(const struct memory_view *view, uint64_t address);
