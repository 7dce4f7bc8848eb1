#include "profiler/capture/event_list.h"

#include <errno.h>
#include <fnmatch.h>

#include "profiler/capture/event_spec.h"
#include "profiler/capture/event_terms.h"
#include "profiler/capture/names/generic_events.h"
#include "profiler/capture/names/vendor_events.h"
#include "profiler/perfdata/event.h"

enum kind {
	HARDWARE,
	CACHE,
	PMU,
	VENDOR,
	SOFTWARE,
	TRACEPOINT,
	KINDS
};

/* Each kind's name, and perf's word for it. */
static const char *const kind_names[KINDS][2] = {
	[HARDWARE] = { "hardware", "hw" }, [CACHE] = { "cache", "hwcache" },
	[PMU] = { "pmu", "pmu" },	   [VENDOR] = { "vendor", "pfm" },
	[SOFTWARE] = { "software", "sw" }, [TRACEPOINT] = { "tracepoint", "tracepoint" },
};

struct listing {
	char **words;
	event_visitor *visit;
	void *context;
	unsigned int count;
};

static enum kind kind_named(const char *word)
{
	enum kind kind = 0;

	while (kind < KINDS && g_ascii_strcasecmp(word, kind_names[kind][0]) &&
	       g_ascii_strcasecmp(word, kind_names[kind][1]))
		kind++;
	return kind;
}

static bool word_matches(const char *word, enum kind kind, const char *name)
{
	if (kind_named(word) != KINDS)
		return kind_named(word) == kind;
	return strpbrk(word, "*?[") ? !fnmatch(word, name, FNM_CASEFOLD) : !!strcasestr(name, word);
}

static bool is_wanted(const struct listing *listing, enum kind kind, const char *name)
{
	for (char **word = listing->words; name && word && *word; word++) {
		if (word_matches(*word, kind, name))
			return true;
	}
	return !listing->words;
}

static bool may_want(const struct listing *listing, enum kind kind)
{
	for (char **word = listing->words; word && *word; word++) {
		if (kind_named(*word) == kind || kind_named(*word) == KINDS)
			return true;
	}
	return !listing->words;
}

static void add(struct listing *listing, enum kind kind, const char *name, const char *alias)
{
	listing->count++;
	listing->visit(listing->context, name, kind_names[kind][0], alias);
}

/* For a task's user code, which anyone may ask for, or else for all of a CPU. */
static bool can_sample(struct perf_event_attr attr, const GArray *cpus)
{
	int cpu = cpus ? g_array_index(cpus, int, 0) : -1;
	struct perf_event_attr user = attr;

	attr.size = user.size = sizeof(struct perf_event_attr);
	attr.sample_period = user.sample_period = 1 << 20;
	user.exclude_kernel = user.exclude_hv = user.exclude_guest = 1;
	return perf_event_accepted(user, 0, cpu) ||
	       /* A user who may not open any event is still told of those that all kernels have. */
	       (attr.type == PERF_TYPE_SOFTWARE && errno != ENOENT) ||
	       perf_event_accepted(attr, ANY_TASK, MAX(cpu, 0));
}

static void add_generic(struct listing *listing, enum kind kind, uint32_t type)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (event->type == type &&
		    (is_wanted(listing, kind, event->name) ||
		     is_wanted(listing, kind, event->alias)) &&
		    can_sample((struct perf_event_attr){ type, .config = event->config }, NULL))
			add(listing, kind, event->name, event->alias);
	}
}

static void add_caches(struct listing *listing)
{
	for (unsigned int i = 0; i < CACHE_EVENTS; i++) {
		struct perf_event_attr attr = { PERF_TYPE_HW_CACHE,
						.config = cache_event_config(i) };
		g_autofree char *name = attr_name(&attr);

		if (is_wanted(listing, CACHE, name) && can_sample(attr, NULL))
			add(listing, CACHE, name, NULL);
	}
}

/* Those that can only be counted are left out. */
static void add_aliases(struct listing *listing, const struct pmu *pmu)
{
	g_autoptr(GPtrArray) aliases = pmu_names(pmu, "events");

	for (unsigned int i = 0; i < aliases->len; i++) {
		const char *alias = aliases->pdata[i];
		g_autofree char *name = g_strdup_printf("%s/%s/", pmu->name, alias);
		struct event_spec spec = { .attr.type = pmu->type };

		if ((is_wanted(listing, PMU, name) || is_wanted(listing, PMU, alias)) &&
		    event_terms_set(&spec, pmu, alias, NULL) && can_sample(spec.attr, pmu->cpus))
			add(listing, PMU, name, alias);
		g_free(spec.name);
	}
}

static void add_pmus(struct listing *listing)
{
	g_autoptr(GPtrArray) pmus = pmus_read(PMU_DEVICES);

	for (unsigned int i = 0; i < pmus->len; i++)
		add_aliases(listing, pmus->pdata[i]);
}

static void add_vendor_event(void *listing, const char *name)
{
	if (is_wanted(listing, VENDOR, name))
		add(listing, VENDOR, name, NULL);
}

static bool add_tracepoints(struct listing *listing, GError **error)
{
	g_autoptr(Tracefs) tracefs = tracefs_open(error);

	if (!tracefs)
		return false;

	g_autoptr(GPtrArray) names = tracepoint_names(tracefs, "*:*");

	for (unsigned int i = 0; i < names->len; i++) {
		if (is_wanted(listing, TRACEPOINT, names->pdata[i]))
			add(listing, TRACEPOINT, names->pdata[i], NULL);
	}
	return true;
}

static void explain_nothing(const struct listing *listing, GError **error)
{
	g_autofree char *words = g_strjoinv("' or '", listing->words);
	bool only_counters = true;

	for (char **word = listing->words; *word; word++)
		only_counters &= kind_named(*word) <= VENDOR;
	if (only_counters && !perf_event_has_pmu())
		fail(error, "no hardware counter can be opened here, as in many virtual machines; "
			    "'lprof list sw' shows the timers");
	else
		fail(error, "no event on this machine matches '%s'; 'lprof list' shows all", words);
}

bool event_list(char **words, event_visitor *visit, void *context, GPtrArray *notes, GError **error)
{
	struct listing listing = { words, visit, context };
	g_autoptr(GError) no_tracefs = NULL;

	add_generic(&listing, HARDWARE, PERF_TYPE_HARDWARE);
	add_caches(&listing);
	add_pmus(&listing);
	/* libpfm4 goes by the CPU's model, which a guest without a PMU has too. */
	if (may_want(&listing, VENDOR) && perf_event_has_pmu())
		vendor_events_list(add_vendor_event, &listing);
	add_generic(&listing, SOFTWARE, PERF_TYPE_SOFTWARE);
	if (may_want(&listing, TRACEPOINT) && !add_tracepoints(&listing, &no_tracefs) &&
	    listing.count)
		note_add(notes, "tracepoints are left out: %s", no_tracefs->message);
	if (!listing.count && no_tracefs)
		g_propagate_error(error, g_steal_pointer(&no_tracefs));
	else if (!listing.count)
		explain_nothing(&listing, error);
	return listing.count;
}
