#include "profiler/record/running/kernel_traits.h"

#include <criterion/criterion.h>

static unsigned int extra_frames(const char *function)
{
	g_autofree char *text = g_strdup_printf("ffffffff81000000 T _text\n"
						"ffffffff81000100 T %s\n"
						"ffffffff81000200 T _etext\n",
						function);
	g_autoptr(Kallsyms) kallsyms = kallsyms_parse(text, strlen(text), NULL);

	return kernel_extra_lock_frames(kallsyms) - kernel_extra_lock_frames(NULL);
}

Test(kernel_traits, debug_kernels_have_longer_lock_parts)
{
	cr_assert_eq(extra_frames("xen_qlock_wait"), 0);
	cr_assert_eq(extra_frames("lock_acquire"), 5);
	cr_assert_eq(extra_frames("kasan_report"), 2);
}

Test(kernel_traits, arm64_has_no_nmi_unless_it_was_built_for_one)
{
	cr_assert(kernel_pmu_has_nmi(NULL, "x86_64"));
	cr_assert_not(kernel_pmu_has_nmi(NULL, "aarch64"));
}
