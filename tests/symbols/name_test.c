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
