#include "profiler/perfdata/event_kind.h"

static bool is_software(const struct event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

bool event_is_dummy(const struct event *event)
{
	return is_software(event, PERF_COUNT_SW_DUMMY);
}

bool event_is_timer(const struct event *event)
{
	return is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

bool arch_has_pmu_nmi(const char *arch)
{
	return !g_regex_match_simple("^(aarch64|arm|riscv|loongarch|mips)", arch ?: "", G_REGEX_RAW,
				     0);
}

static bool pmu_has_nmi(const struct header *header)
{
	return (header->identity && header->identity->pmu_has_nmi) ||
	       arch_has_pmu_nmi(header->arch);
}

/* The kernel takes the samples of its other events itself, where they happen. */
bool event_sees_irqs_off(const struct header *header, const struct event *event)
{
	uint32_t type = event->attr.type;

	if (event->attr.exclude_kernel)
		return true;
	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT ||
	    type == PERF_TYPE_BREAKPOINT)
		return !event_is_timer(event);
	return pmu_has_nmi(header);
}

void event_note_irqs_off(const struct header *header, const struct event *event, const char *name,
			 GPtrArray *notes)
{
	const char *remedy = "";

	if (event_sees_irqs_off(header, event))
		return;
	for (unsigned int i = 0; i < notes->len; i++) {
		if (strstr(notes->pdata[i], IRQS_OFF_UNSEEN))
			return;
	}
	if (pmu_has_nmi(header))
		remedy = "; cycles can, on a machine with a PMU";
	else if (header_is_arm64(header))
		remedy = "; cycles can only with CONFIG_ARM64_PSEUDO_NMI and "
			 "irqchip.gicv3_pseudo_nmi=1";
	note_add(notes,
		 "%s " IRQS_OFF_UNSEEN
		 ", so waits for such locks count where interrupts come back on%s",
		 name, remedy);
}

/* "cpu_atom/cycles/P" is "cycles:P" on every kind of core. */
static char *without_core_pmu(const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, "/", 3);

	if (g_strv_length(parts) < 3 ||
	    !(g_str_has_prefix(name, "cpu_") || g_str_has_prefix(name, "armv") ||
	      g_str_has_prefix(name, "apple_")))
		return g_strdup(name);

	const char *modifiers = parts[2] + (*parts[2] == ':');

	return g_strconcat(parts[1], *modifiers ? ":" : "", modifiers, NULL);
}

/* Generic events name their PMU in the upper half of config, and raw ones in type. */
static uint32_t event_pmu(const struct event *event)
{
	bool generic =
		event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;

	return generic ? event->attr.config >> 32 : event->attr.type;
}

void event_names_extend(GPtrArray *names, const struct header *header)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header->events->pdata[i];
		g_autofree char *name = without_core_pmu(event->name);
		char *key = g_strdup_printf("%u %s", event_pmu(event), name);
		unsigned int nth = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key)) + 1;
		g_autofree char *numbered = nth > 1 ? g_strdup_printf("%s#%u", name, nth) : NULL;

		g_hash_table_insert(seen, key, GUINT_TO_POINTER(nth));
		if (i == names->len)
			g_ptr_array_add(names, (char *)g_intern_string(numbered ?: name));
	}
}

bool header_any_event(const struct header *header, bool (*test)(const struct event *event))
{
	for (unsigned int i = 0; i < header->events->len; i++) {
		if (!event_is_dummy(header->events->pdata[i]) && test(header->events->pdata[i]))
			return true;
	}
	return false;
}

static bool lacks_stack(const struct event *event)
{
	return !event_copies_stack(event);
}

bool header_has_user_stacks(const struct header *header)
{
	return !header_any_event(header, lacks_stack);
}
