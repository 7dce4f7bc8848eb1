/* Names as they are shown, each demangled once. All results live as long as the set. */
#pragma once

#include <stdbool.h>

#include "symbols/symbol.h"

struct shown_names;

struct shown_names *shown_names_create(bool demangle);
void shown_names_destroy(struct shown_names *names);

/** A copy of @text. Equal texts share one. */
const char *shown_names_keep(struct shown_names *names, const char *text);

/** @name must outlive @names. NULL gives NULL. */
const char *shown_name(struct shown_names *names, const char *name);

/**
 * @lines, which must outlive @names, with a name for each function. @symbol, which may be NULL,
 * names the outermost one if DWARF does not.
 */
const struct source_line *shown_lines(struct shown_names *names, const struct source_line *lines,
				      unsigned int count, const char *symbol);
