#include "profiler/capture/event_list.h"

#include <errno.h>
#include <fnmatch.h>

#include "profiler/capture/event_spec.h"

enum kind {
	HARDWARE,
	CACHE,
	SOFTWARE,
	TRACEPOINT,
	KINDS
};

/* Each kind's name, and perf's word for it. */
static const char *const kind_names[KINDS][2] = {
	[HARDWARE] = { "hardware", "hw" },
	[CACHE] = { "cache", "hwcache" },
	[SOFTWARE] = { "software", "sw" },
	[TRACEPOINT] = { "tracepoint", "tracepoint" },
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

static bool may_want_tracepoints(const struct listing *listing)
{
	for (char **word = listing->words; word && *word; word++) {
		if (kind_named(*word) >= TRACEPOINT)
			return true;
	}
	return !listing->words;
}

static void add(struct listing *listing, enum kind kind, const char *name, const char *alias)
{
	listing->count++;
	listing->visit(listing->context, name, kind_names[kind][0], alias);
}

/* A user who may not open any event is still told of the software ones, which all kernels have. */
static bool is_supported(const struct generic_event *event)
{
	struct perf_event_attr attr = perf_event_dummy();

	attr.type = event->type;
	attr.config = event->config;
	return perf_event_accepted(attr, 0, -1) ||
	       (event->type == PERF_TYPE_SOFTWARE && errno != ENOENT);
}

static void add_generic(struct listing *listing)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		enum kind kind = event->type == PERF_TYPE_HARDWARE   ? HARDWARE
				 : event->type == PERF_TYPE_HW_CACHE ? CACHE
								     : SOFTWARE;

		if ((is_wanted(listing, kind, event->name) ||
		     is_wanted(listing, kind, event->alias)) &&
		    is_supported(event))
			add(listing, kind, event->name, event->alias);
	}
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
		only_counters &= kind_named(*word) <= CACHE;
	if (only_counters)
		fail(error, "no hardware counter can be opened here, as in many virtual machines; "
			    "'lprof list sw' shows the timers");
	else
		fail(error, "no event on this machine matches '%s'; 'lprof list' shows all", words);
}

bool event_list(char **words, event_visitor *visit, void *context, GPtrArray *notes, GError **error)
{
	struct listing listing = { words, visit, context };
	g_autoptr(GError) no_tracefs = NULL;

	add_generic(&listing);
	if (may_want_tracepoints(&listing) && !add_tracepoints(&listing, &no_tracefs) &&
	    listing.count)
		note_add(notes, "tracepoints are left out: %s", no_tracefs->message);
	if (!listing.count && no_tracefs)
		g_propagate_error(error, g_steal_pointer(&no_tracefs));
	else if (!listing.count)
		explain_nothing(&listing, error);
	return listing.count;
}
