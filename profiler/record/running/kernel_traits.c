#include "profiler/record/running/kernel_traits.h"

#include "profiler/perfdata/event_kind.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"

/* The calls down to a hypercall, lockdep's checks, and KASAN's for an atomic access. */
#define HYPERCALL_FRAMES 4
#define LOCKDEP_FRAMES 5
#define KASAN_FRAMES 2

static bool has_function(const struct kallsyms *kallsyms, const char *name)
{
	return kallsyms && symtab_find_name(kallsyms->functions, name);
}

static bool file_matches(const char *path, const char *pattern)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) &&
	       g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Distributions build in the code for every hypervisor, but only its guests have its clock. */
unsigned int kernel_extra_lock_frames(const struct kallsyms *kallsyms)
{
	return HYPERCALL_FRAMES * file_matches(CLOCK_SOURCES, "\\b(xen|hyperv)") +
	       LOCKDEP_FRAMES * has_function(kallsyms, "lock_acquire") +
	       KASAN_FRAMES * has_function(kallsyms, "kasan_report");
}

/*
 * arm64 says so only in its boot log, which may be gone. It takes CONFIG_ARM64_PSEUDO_NMI, which
 * brings that function, and a boot option, and a GICv3.
 */
bool kernel_pmu_has_nmi(const struct kallsyms *kallsyms, const char *arch)
{
	return arch_has_pmu_nmi(arch) ||
	       (has_function(kallsyms, "can_use_gic_priorities") &&
		file_matches("/proc/cmdline", "\\birqchip.gicv3.pseudo.nmi=([1yYtT]|[oO][nN])") &&
		file_matches("/proc/interrupts", "GICv3.*arm-pmu"));
}
