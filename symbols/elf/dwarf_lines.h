/* Source lines and inlined calls from DWARF. Only the units and functions asked about are read. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <sys/types.h>

#include "symbols/symbol.h"

struct dwarf_lines;

/** @dwarf must outlive the result. It is from the file at @path, which @author owns. */
struct dwarf_lines *dwarf_lines_create(Dwarf *dwarf, const char *path, uid_t author);
void dwarf_lines_destroy(struct dwarf_lines *lines);

/** As binary_lines(). The result lives as long as @lines. */
unsigned int dwarf_lines_find(struct dwarf_lines *lines, uint64_t address,
			      const struct source_line **ret);
/** Whether an address has fallen in a unit whose .dwo file was not found. */
bool dwarf_lines_lack_split_unit(const struct dwarf_lines *lines);
