/*
 * The symbols are those of the recording's start. Once a module has been removed, another may have
 * its addresses, and reading that one's code by the old symbols would give wrong names.
 */
#pragma once

#include "symbols/kernel/kallsyms.h"

struct stale_modules;

/** @symbols were read just now, and must outlive the result. */
struct stale_modules *stale_modules_create(const struct kallsyms *symbols);
void stale_modules_destroy(struct stale_modules *stale);

/** Whether one of @addresses is, by the symbols, code or data of a module that has been removed. */
bool stale_modules_have(struct stale_modules *stale, const uint64_t *addresses, unsigned int count);
