#include "symbols/name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define RUST_HASH_DIGITS 16

static bool starts_clone_suffix(const char *dot)
{
	static const char *const words[] = {
		"isra",	  "constprop",	"part", "cold",	  "llvm",	 "lto_priv",
		"__uniq", "localalias", "cfi",	"cfi_jt", "specialized", "argprom",
	};
	const char *word = dot + 1;
	size_t length = strcspn(word, ".");

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (!strncmp(word, words[i], length) && !words[i][length])
			return true;
	}
	return false;
}

static size_t without_rust_hash(const char *name, size_t length)
{
	size_t size = strlen("::h") + RUST_HASH_DIGITS;

	if (length <= size)
		return length;

	const char *hash = name + length - size;

	if (strncmp(hash, "::h", 3) != 0 ||
	    strspn(hash + 3, "0123456789abcdef") != RUST_HASH_DIGITS)
		return length;
	return length - size;
}

size_t name_stem_length(const char *name)
{
	size_t length = strlen(name), stem = length;
	const char *first = length ? strchr(name + 1, '.') : NULL;

	if (!first || strchr(name, '@'))
		return without_rust_hash(name, length);

	const char *clone = strstr(name, " [clone .");

	if (clone)
		return clone - name;
	/* Go and JIT names have dots of their own, so only known words and numbers go. */
	for (const char *end = name + length, *dot; end > first; end = dot) {
		dot = memrchr(first, '.', end - first);

		bool number = end - dot > 1 && dot + 1 + strspn(dot + 1, "0123456789ABCDEF") == end;

		if (starts_clone_suffix(dot) || (number && dot == first && g_ascii_isdigit(dot[1])))
			stem = dot - name;
		else if (!number)
			break;
	}
	return without_rust_hash(name, stem);
}
