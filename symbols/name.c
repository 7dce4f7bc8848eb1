#include "symbols/name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Keeps libiberty.h from declaring a basename() of its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define RUST_HASH_DIGITS 16

char *name_demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	/* "@plt" or a symbol version. */
	const char *tail = strchrnul(name, '@');
	g_autofree char *mangled = g_strndup(name, tail - name);
	/* Rust goes first, since its older names are valid C++ names too. */
	g_autofree char *plain =
		rust_demangle(mangled, DMGL_NO_OPTS) ?: cplus_demangle_v3(mangled, DMGL_NO_OPTS);

	return plain ? g_strconcat(plain, tail, NULL) : NULL;
}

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
