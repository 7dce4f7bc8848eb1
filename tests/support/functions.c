#include "tests/support/functions.h"

#include <string.h>

#include "symbols/name.h"

/* A symbol version may be left out, but "@plt" is another function. */
static bool is_called(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, name, length) &&
	       (!symbol[length] || (symbol[length] == '@' && strcmp(symbol + length, "@plt") != 0));
}

const struct symbol *binary_function_named(struct binary *binary, const char *name)
{
	size_t count;

	for (const struct symbol *symbol = symtab_symbols(binary_functions(binary), &count);
	     count--; symbol++) {
		if (is_called(symbol->name, name))
			return symbol;

		g_autofree char *demangled = name_demangle(symbol->name);

		if (demangled && is_called(demangled, name))
			return symbol;
	}
	return NULL;
}
