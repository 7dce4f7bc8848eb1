#include "profiler/capture/names/generic_events.h"

#include <glib.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ NULL },
};

static uint64_t cache_config(unsigned int cache, unsigned int operation, bool miss)
{
	return cache | operation << 8 | miss << 16;
}

uint64_t cache_event_config(unsigned int index)
{
	return cache_config(index / 2 / PERF_COUNT_HW_CACHE_OP_MAX,
			    index / 2 % PERF_COUNT_HW_CACHE_OP_MAX, index % 2);
}

/* The first of @count groups from @first on that matched, counted from there; else 0. */
static unsigned int matched_group(const GMatchInfo *match, int first, int count)
{
	for (int i = 0, start; i < count; i++) {
		if (g_match_info_fetch_pos(match, first + i, &start, NULL) && start >= 0)
			return i;
	}
	return 0;
}

/* CACHE[-OPERATION][-RESULT]. The groups of each part are in the order of the kernel's numbers. */
static bool find_cache_event(const char *name, struct perf_event_attr *attr)
{
	g_autoptr(GRegex) regex = g_regex_new(
		"^(?:(L1-dcache|l1-?d|L1-data)|(L1-icache|l1-?i|L1-instruction)|(LLC|L2)|"
		"(d-?TLB|Data-TLB)|(i-?TLB|Instruction-TLB)|(branch|bpu|btb|bpc)|(node))"
		"(?:-(?:(loads?|read)|(stores?|write)|(prefetch(?:es)?|speculative-(?:read|load))))"
		"?"
		"(?:-(?:(refs|reference|ops|access)|(miss(?:es)?)))?$",
		G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int operations = 1 + PERF_COUNT_HW_CACHE_MAX;

	if (!g_regex_match(regex, name, 0, &match))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config =
		cache_config(matched_group(match, 1, PERF_COUNT_HW_CACHE_MAX),
			     matched_group(match, operations, PERF_COUNT_HW_CACHE_OP_MAX),
			     matched_group(match, operations + PERF_COUNT_HW_CACHE_OP_MAX, 2));
	return true;
}

bool generic_event_find(const char *name, struct perf_event_attr *attr)
{
	guint64 code;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!g_ascii_strcasecmp(name, event->name) ||
		    (event->alias && !g_ascii_strcasecmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	if (*name != 'r' ||
	    !g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0,
					UINT64_MAX, &code, NULL))
		return find_cache_event(name, attr);
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return true;
}
