#pragma once

#include <stdbool.h>

/* Where to look for symbols. The strings are borrowed and may be NULL. */
struct symbol_options {
	const char *kallsyms;
	const char *vmlinux;
	const char *symfs;
	bool force; /* use a --kallsyms or --vmlinux that does not match */
	bool debuginfod;
	bool no_demangle;
};
