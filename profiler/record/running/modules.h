/* Follows the kernel's modules, which it loads and removes without a record. */
#pragma once

#include "profiler/perfdata/records.h"

struct listed_module {
	char name[64];
	uint64_t size, start;
};

/** The modules (struct listed_module) in /proc/modules, if it shows their addresses. */
GArray *modules_list(void);
/** Whether such a list has a module of that name at that place. */
bool modules_have(const GArray *modules, const struct listed_module *module);

/**
 * Appends KSYMBOL records, with the trailer of @event, for what is in only one of two such lists.
 * docs/reference/file-format.md describes them. The second call reads kallsyms if it adds any.
 */
void modules_add_removed(GByteArray *records, const struct event *event, const GArray *before,
			 const GArray *now);
void modules_add_loaded(GByteArray *records, const struct event *event, const GArray *before,
			const GArray *now);
