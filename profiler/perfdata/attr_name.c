/* Names for the events of old, piped and unfinished files, which have none. */
#include "profiler/perfdata/event.h"

static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static const char *const caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

static const char *const cache_operations[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static char *base_name(const struct perf_event_attr *attr)
{
	uint32_t generic = attr->config; /* the high half names a hybrid CPU's PMU */
	uint8_t cache = generic, operation = generic >> 8, miss = generic >> 16;

	if (attr->type == PERF_TYPE_HARDWARE && generic < G_N_ELEMENTS(hardware))
		return g_strdup(hardware[generic]);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < G_N_ELEMENTS(software))
		return g_strdup(software[attr->config]);
	if (attr->type == PERF_TYPE_HW_CACHE && cache < G_N_ELEMENTS(caches) &&
	    operation < G_N_ELEMENTS(cache_operations) && miss <= 1)
		return g_strconcat(caches[cache], "-", cache_operations[operation][miss], NULL);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return g_strdup_printf("tracepoint %llu", attr->config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return g_strdup_printf("mem:%#llx", attr->bp_addr);
	if (attr->type == PERF_TYPE_RAW)
		return g_strdup_printf("raw %#llx", attr->config);
	return g_strdup_printf("PMU %u event %#llx", attr->type, attr->config);
}

char *attr_name(const struct perf_event_attr *attr)
{
	g_autofree char *base = base_name(attr);
	const char *mode = attr->exclude_kernel ? "u" : attr->exclude_user ? "k" : "";

	return g_strdup_printf("%s%s%s%.*s", base, *mode || attr->precise_ip ? ":" : "", mode,
			       (int)attr->precise_ip, "ppp");
}
