/* GNU build ids. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "symbols/symbol.h"

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

/** Use as build_id_text(id).hex, within one expression. */
struct build_id_text build_id_text(const struct build_id *id);

/** Keeps the first BUILD_ID_MAX bytes, as the kernel does. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);

/** Old versions of perf pad a short id with zeros, which therefore do not count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
