#include <criterion/criterion.h>
#include <glib.h>

#include "symbols/name.h"

Test(name, stem_drops_compiler_suffixes_alone)
{
	static const char *const cases[][2] = {
		{ "alloc_fd", "alloc_fd" },
		{ "rwsem_wake.isra.0", "rwsem_wake" },
		{ "f.part.0.constprop.12.cold", "f" },
		{ "f.cold.1", "f" },
		{ "f.llvm.8812345678901234567", "f" },
		{ "f.__uniq.1234.llvm.56", "f" },
		{ "f.lto_priv.0", "f" },
		{ "f.123", "f" },
		{ "ns::f(int) [clone .cold]", "ns::f(int)" },
		{ "core::fmt::write::h0123456789abcdef", "core::fmt::write" },
		{ "ns::hash", "ns::hash" },
		{ ".slowpath", ".slowpath" },
		{ "main.main.func1", "main.main.func1" },
		{ "runtime.init.0", "runtime.init.0" },
		{ "pkg.partition", "pkg.partition" },
		{ "memcpy@@GLIBC_2.14", "memcpy@@GLIBC_2.14" },
		{ "f.", "f." },
		{ "", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *stem = g_strndup(cases[i][0], name_stem_length(cases[i][0]));

		cr_expect_str_eq(stem, cases[i][1], "%s gave %s", cases[i][0], stem);
	}
}

Test(name, cxx_and_rust_are_demangled)
{
	static const char *const cases[][2] = {
		{ "_ZN2ns5Queue4pushEi", "ns::Queue::push" },
		{ "_ZN2ns5Queue4pushEi.cold", "ns::Queue::push" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RNvCs1234_7mycrate3foo", "mycrate::foo" },
		{ "f", NULL },
		{ "_Z", NULL },
		{ "_Read", NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *plain = name_demangle(cases[i][0]);

		cr_expect(!g_strcmp0(plain, cases[i][1]), "%s gave %s", cases[i][0], plain);
	}
}

/* Each part refers twice to the part before it. */
static char *doubling_name(const char *head, const char *tail)
{
	const char *digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	GString *name = g_string_new(head);

	for (int part = 1; part <= 35; part++)
		g_string_append_printf(name, "S0_IS%c_S%c_E", digits[part], digits[part]);
	return g_string_free(g_string_append(name, tail), false);
}

Test(name, a_name_without_end_is_left_mangled)
{
	g_autofree char *prints = doubling_name("_Z1fI1AIiiE", "Evv");
	/* Before it prints a pack's expansion, the demangler searches all of it for the pack. */
	g_autofree char *searches = doubling_name("_Z1fIDpFv1AIiiE", "EEvv");
	g_autofree char *word = g_strnfill(200, 'x');
	g_autofree char *only_long = g_strdup_printf("_Z200%sv", word);
	g_autofree char *plain = name_demangle(only_long);

	cr_assert_null(name_demangle(prints));
	cr_assert_null(name_demangle(searches));
	/* 62^10 lifetimes, in a part that is not printed. */
	cr_assert_null(name_demangle("_RNvMINvC1a1bFGZZZZZZZZZZ_EuEu1f"));
	cr_assert_str_eq(plain, word);
}
