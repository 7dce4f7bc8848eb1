#include "profiler/capture/event_spec.h"

#include "profiler/capture/cpus.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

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
	{ "L1-dcache-loads", NULL, CACHE(L1D, READ, ACCESS) },
	{ "L1-dcache-load-misses", NULL, CACHE(L1D, READ, MISS) },
	{ "L1-dcache-stores", NULL, CACHE(L1D, WRITE, ACCESS) },
	{ "L1-icache-load-misses", NULL, CACHE(L1I, READ, MISS) },
	{ "LLC-loads", NULL, CACHE(LL, READ, ACCESS) },
	{ "LLC-load-misses", NULL, CACHE(LL, READ, MISS) },
	{ "LLC-stores", NULL, CACHE(LL, WRITE, ACCESS) },
	{ "LLC-store-misses", NULL, CACHE(LL, WRITE, MISS) },
	{ "dTLB-load-misses", NULL, CACHE(DTLB, READ, MISS) },
	{ "dTLB-store-misses", NULL, CACHE(DTLB, WRITE, MISS) },
	{ "iTLB-load-misses", NULL, CACHE(ITLB, READ, MISS) },
	{ "node-loads", NULL, CACHE(NODE, READ, ACCESS) },
	{ "node-load-misses", NULL, CACHE(NODE, READ, MISS) },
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

/* One name, taken apart: BASE[/TERMS/][:MODIFIERS], where BASE may be a PMU and a term the event.
 */
struct parsed_name {
	const char *whole;
	const char *base;
	const char *pmu; /* or NULL */
	const char *modifiers;
	struct event_spec spec; /* what all its events share */
};

void event_spec_destroy(struct event_spec *spec)
{
	g_clear_pointer(&spec->cpus, g_array_unref);
	g_clear_pointer(&spec->tracepoint, tracepoint_destroy);
	g_free(spec->filter);
	g_free(spec->name);
	g_free(spec);
}

static bool find_counter(const char *name, struct perf_event_attr *attr)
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
	if (*name != 'r' || !g_ascii_string_to_unsigned(name + 1, 16, 0, UINT64_MAX, &code, NULL))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return true;
}

static bool parse_modifiers(struct parsed_name *name, GError **error)
{
	struct perf_event_attr *attr = &name->spec.attr;
	const char *text = name->modifiers;
	unsigned int precision = 0;

	for (const char *at = text; *at; at++)
		precision += *at == 'p';
	if (text[strspn(text, "ukhpP")] || precision > 3)
		return fail_usage(
			error, "'%s' has an unknown modifier; there are u, k, h, p, pp, ppp and P",
			name->whole);
	attr->precise_ip = precision;
	name->spec.most_precise = strchr(text, 'P');
	name->spec.chose_levels = strpbrk(text, "ukh");
	if (name->spec.chose_levels) {
		attr->exclude_user = !strchr(text, 'u');
		attr->exclude_kernel = !strchr(text, 'k');
		attr->exclude_hv = !strchr(text, 'h');
	}
	return true;
}

static bool term_number(const char *term, const char *prefix, uint64_t max, guint64 *ret)
{
	return g_str_has_prefix(term, prefix) &&
	       g_ascii_string_to_unsigned(term + strlen(prefix), 10, 1, max, ret, NULL);
}

static bool parse_term(struct parsed_name *name, const char *term, GError **error)
{
	struct perf_event_attr *attr = &name->spec.attr;
	guint64 number;

	if (!strcmp(term, "call-graph=no")) {
		name->spec.no_chain = true;
	} else if (term_number(term, "period=", INT64_MAX, &number) ||
		   term_number(term, "freq=", INT32_MAX, &number)) {
		attr->freq = *term == 'f';
		attr->sample_period = number;
	} else if (!name->pmu && find_counter(term, attr)) {
		name->pmu = name->base;
		name->base = term;
	} else if (*term) {
		return fail_usage(error,
				  "'%s' has the unknown term '%s'; there are period=N, freq=N and "
				  "call-graph=no, and a raw event is written as r1a8",
				  name->whole, term);
	}
	return true;
}

/* Cuts up @text, to which the result points. */
static bool parse_name(struct parsed_name *name, char *text, GError **error)
{
	char *terms = strchr(text, '/'), *colon = strchr(text, ':');

	name->base = text;
	if (terms) {
		char *end = strchr(terms + 1, '/');

		if (!end)
			return fail_usage(error, "'%s' lacks its closing '/'", name->whole);
		*terms++ = *end++ = '\0';
		name->modifiers = end + (*end == ':');
		while (terms) {
			if (!parse_term(name, strsep(&terms, ","), error))
				return false;
		}
	} else if (colon) {
		g_autofree char *head = g_strndup(text, colon - text);

		/* A tracepoint has a colon of its own. */
		if (!find_counter(head, &name->spec.attr))
			colon = strchr(colon + 1, ':');
		if (colon) {
			*colon = '\0';
			name->modifiers = colon + 1;
		}
	}
	return parse_modifiers(name, error);
}

/* Takes over @title. */
static struct event_spec *add_spec(GPtrArray *specs, const struct parsed_name *name, char *title)
{
	struct event_spec *spec = g_memdup2(&name->spec, sizeof(*spec));

	spec->name = title;
	g_ptr_array_add(specs, spec);
	return spec;
}

static char *title_of(const char *event, const char *modifiers)
{
	return g_strconcat(event, *modifiers ? ":" : "", modifiers, NULL);
}

static bool add_tracepoints(GPtrArray *specs, const struct parsed_name *name,
			    const struct tracefs *tracefs, GError **error)
{
	g_autoptr(GPtrArray) matches = tracepoint_names(tracefs, name->base);

	if (!matches->len)
		return fail(error, "no tracepoint matches '%s'; 'lprof list' shows them",
			    name->base);
	for (unsigned int i = 0; i < matches->len; i++) {
		struct tracepoint *tracepoint = tracepoint_load(tracefs, matches->pdata[i], error);

		if (!tracepoint)
			return false;

		struct event_spec *spec =
			add_spec(specs, name, title_of(matches->pdata[i], name->modifiers));

		spec->tracepoint = tracepoint;
		spec->attr.type = PERF_TYPE_TRACEPOINT;
		spec->attr.config = tracepoint->id;
	}
	return true;
}

static char *read_pmu_file(const char *devices, const char *pmu, const char *file)
{
	g_autofree char *path = g_build_filename(devices, pmu, file, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Only the PMUs of cores have a file "cpus", and a machine with one kind may have none. */
static GPtrArray *core_pmus(const char *devices)
{
	GPtrArray *pmus = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(devices, 0, NULL);

	for (const char *pmu; dir && (pmu = g_dir_read_name(dir));) {
		g_autofree char *cpus = read_pmu_file(devices, pmu, "cpus");

		if (cpus)
			g_ptr_array_add(pmus, g_strdup(pmu));
	}
	g_ptr_array_sort(pmus, compare_strings);
	return pmus;
}

static void add_for_core(GPtrArray *specs, const struct parsed_name *name, const char *devices,
			 const char *pmu)
{
	g_autofree char *type_text = read_pmu_file(devices, pmu, "type");
	g_autofree char *cpus_text = read_pmu_file(devices, pmu, "cpus");
	GArray *cpus = cpus_parse(cpus_text ?: "", NULL);
	uint64_t type = g_ascii_strtoull(type_text ?: "", NULL, 10);

	if (!cpus) /* all the cores of this kind are offline */
		return;

	struct event_spec *spec = add_spec(
		specs, name, g_strdup_printf("%s/%s/%s", pmu, name->base, name->modifiers));

	spec->cpus = cpus;
	if (spec->attr.type == PERF_TYPE_RAW)
		spec->attr.type = type;
	else
		spec->attr.config |= type << PERF_PMU_TYPE_SHIFT;
}

static bool add_counters(GPtrArray *specs, const struct parsed_name *name, const char *devices,
			 GError **error)
{
	g_autoptr(GPtrArray) pmus = core_pmus(devices);
	bool hybrid = pmus->len > 1 && name->spec.attr.type != PERF_TYPE_SOFTWARE;
	unsigned int before = specs->len;

	if (!hybrid && (!name->pmu || !strcmp(name->pmu, "cpu")))
		add_spec(specs, name, title_of(name->base, name->modifiers));
	for (unsigned int i = 0; hybrid && i < pmus->len; i++) {
		if (!name->pmu || !strcmp(name->pmu, pmus->pdata[i]))
			add_for_core(specs, name, devices, pmus->pdata[i]);
	}
	return specs->len > before ||
	       fail(error, "no core of this machine has the event '%s'; try plain '%s'",
		    name->whole, name->base);
}

/* People know a tracepoint by its name alone, as ftrace does. */
static bool fail_unknown(const char *name, GError **error)
{
	g_autoptr(Tracefs) tracefs = tracefs_open(NULL);
	g_autofree char *pattern = g_strconcat("*:", name, NULL);
	g_autoptr(GPtrArray) matches = tracefs ? tracepoint_names(tracefs, pattern) : NULL;

	if (matches && matches->len)
		return fail_usage(error, "'%s' is not an event; did you mean %s?", name,
				  matches->len == 1 ? (const char *)matches->pdata[0] : pattern);
	return fail_usage(error, "'%s' is not an event; 'lprof list' shows them", name);
}

bool event_specs_parse(GPtrArray *specs, const char *name, const char *devices,
		       struct tracefs **tracefs, GError **error)
{
	struct parsed_name parsed = { name, .modifiers = "",
				      .spec.attr.size = sizeof(struct perf_event_attr) };
	g_autofree char *text = g_strdup(name);

	if (strpbrk(name, "{}"))
		return fail_usage(error, "lprof does not group events; list them without braces");
	if (!parse_name(&parsed, text, error))
		return false;
	if (find_counter(parsed.base, &parsed.spec.attr))
		return add_counters(specs, &parsed, devices, error);
	if (!strchr(parsed.base, ':'))
		return fail_unknown(parsed.base, error);
	if (!*tracefs)
		*tracefs = tracefs_open(error);
	return *tracefs && add_tracepoints(specs, &parsed, *tracefs, error);
}
