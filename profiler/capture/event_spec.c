#include "profiler/capture/event_spec.h"

#include "profiler/capture/event_terms.h"
#include "profiler/capture/names/generic_events.h"
#include "profiler/capture/names/vendor_events.h"

#define MODIFIERS "ukhpPGHIDeW"

/* One name, taken apart: BASE[/TERMS/][:MODIFIERS]. BASE is an event or a PMU. */
struct parsed_name {
	const char *whole;
	const char *base;
	const char *terms; /* or NULL */
	const char *modifiers;
	struct event_spec spec; /* what all its events share */
};

struct parser {
	GPtrArray *specs;
	GPtrArray *pmus;
	struct tracefs **tracefs;
	/* Inside braces. */
	unsigned int group;
	const char *group_modifiers;
};

void event_spec_destroy(struct event_spec *spec)
{
	g_clear_pointer(&spec->cpus, g_array_unref);
	g_clear_pointer(&spec->tracepoint, tracepoint_destroy);
	g_free(spec->filter);
	g_free(spec->name);
	g_free(spec);
}

char **event_names_split(const char *list)
{
	GPtrArray *names = g_ptr_array_new();
	bool in_terms = false, in_group = false;

	for (const char *start = list, *end = list;; end++) {
		in_terms ^= *end == '/';
		in_group = *end == '{' || (in_group && *end != '}');
		if (*end && (*end != ',' || in_terms || in_group))
			continue;
		g_ptr_array_add(names, g_strstrip(g_strndup(start, end - start)));
		if (!*end)
			break;
		start = end + 1;
	}
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, false);
}

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, MODIFIERS)];
}

static bool parse_modifiers(struct parsed_name *name, GError **error)
{
	struct perf_event_attr *attr = &name->spec.attr;
	const char *text = name->modifiers;
	unsigned int precision = 0;

	for (const char *at = text; *at; at++)
		precision += *at == 'p';
	if (strchr(text, 'S'))
		return fail_usage(error,
				  "cannot read counters with each sample of '%s'; "
				  "without the S, each event takes samples of its own",
				  name->whole);
	if (!are_modifiers(text) || precision > 3)
		return fail_usage(error,
				  "'%s' has an unknown modifier; there are u, k, h, p, pp, ppp, P, "
				  "G, H, I, D, e and W",
				  name->whole);
	attr->precise_ip = precision;
	attr->exclude_idle = !!strchr(text, 'I');
	attr->pinned = !!strchr(text, 'D');
	attr->exclusive = !!strchr(text, 'e');
	name->spec.most_precise = strchr(text, 'P');
	name->spec.chose_levels = strpbrk(text, "ukh");
	if (name->spec.chose_levels) {
		attr->exclude_user = !strchr(text, 'u');
		attr->exclude_kernel = !strchr(text, 'k');
		attr->exclude_hv = !strchr(text, 'h');
	}
	name->spec.chose_guest = strpbrk(text, "GH");
	if (name->spec.chose_guest) {
		attr->exclude_guest = !strchr(text, 'G');
		attr->exclude_host = !strchr(text, 'H');
	}
	/* lprof reads no counters together, so a weak group may as well be none. */
	if (strchr(text, 'W'))
		name->spec.group = 0;
	return true;
}

/* Cuts up @text, to which the result points. */
static bool parse_name(struct parsed_name *name, char *text, GError **error)
{
	char *terms = strchr(text, '/'), *colon = strrchr(text, ':');

	name->base = text;
	if (terms) {
		char *end = strchr(terms + 1, '/');

		if (!end)
			return fail_usage(error, "'%s' lacks its closing '/'", name->whole);
		*terms++ = *end++ = '\0';
		name->terms = terms;
		name->modifiers = end + (*end == ':');
	} else if (colon) {
		g_autofree char *head = g_strndup(text, colon - text);

		/* A tracepoint has a colon of its own, and a vendor's event may have several. */
		if (are_modifiers(colon + 1) ||
		    generic_event_find(head, &(struct perf_event_attr){ 0 })) {
			*colon = '\0';
			name->modifiers = colon + 1;
		}
	}
	return true;
}

/* Takes over @title. */
static struct event_spec *add_spec(struct parser *parser, const struct parsed_name *name,
				   char *title)
{
	struct event_spec *spec = g_memdup2(&name->spec, sizeof(*spec));

	spec->name = title;
	g_ptr_array_add(parser->specs, spec);
	return spec;
}

static char *title_of(const char *event, const char *modifiers)
{
	return g_strconcat(event, *modifiers ? ":" : "", modifiers, NULL);
}

static bool add_tracepoints(struct parser *parser, const struct parsed_name *name, GError **error)
{
	if (g_str_has_prefix(name->base, "mem:"))
		return fail_usage(error,
				  "cannot sample breakpoints such as '%s'; perf record can, and "
				  "lprof reads its file",
				  name->whole);
	if (!*parser->tracefs)
		*parser->tracefs = tracefs_open(error);
	if (!*parser->tracefs)
		return false;

	g_autoptr(GPtrArray) matches = tracepoint_names(*parser->tracefs, name->base);

	if (!matches->len)
		return fail(error, "no tracepoint matches '%s'; 'lprof list' shows them",
			    name->base);
	for (unsigned int i = 0; i < matches->len; i++) {
		struct event_spec *spec =
			add_spec(parser, name, title_of(matches->pdata[i], name->modifiers));

		spec->tracepoint = tracepoint_load(*parser->tracefs, matches->pdata[i], error);
		if (!spec->tracepoint || !event_terms_set(spec, NULL, name->terms, error))
			return false;
		spec->attr.type = PERF_TYPE_TRACEPOINT;
		spec->attr.config = spec->tracepoint->id;
	}
	return true;
}

/* Adds @event, which is terms. The title is as the user wrote it if @bare, and else has the PMU. */
static bool add_for_pmu(struct parser *parser, const struct parsed_name *name,
			const struct pmu *pmu, const char *event, const char *more, bool bare,
			GError **error)
{
	if (pmu->own_cpus && !pmu->cpus) /* all the cores of this kind are offline */
		return true;

	struct event_spec *spec =
		add_spec(parser, name,
			 bare ? title_of(event, name->modifiers)
			      : g_strdup_printf("%s/%s/%s", pmu->name, event, name->modifiers));

	spec->attr.type = pmu->type;
	spec->cpus = pmu->own_cpus ? g_array_ref(pmu->cpus) : NULL;
	return event_terms_set(spec, pmu, event, error) && event_terms_set(spec, pmu, more, error);
}

/* A generic event on each kind of core, if there are several, or an alias on each PMU that has it.
 */
static bool add_on_pmus(struct parser *parser, const struct parsed_name *name, bool generic,
			GError **error)
{
	for (unsigned int i = 0; i < parser->pmus->len; i++) {
		const struct pmu *pmu = parser->pmus->pdata[i];
		g_autofree char *alias = generic ? NULL : pmu_alias(pmu, name->base);

		if ((generic ? pmu->own_cpus : !!alias) &&
		    !add_for_pmu(parser, name, pmu, name->base, name->terms, !pmu->own_cpus, error))
			return false;
	}
	return true;
}

/* Stands in on a machine that has none, so that opening the event says so. */
static const struct pmu absent_core = { "cpu", "/dev/null", PERF_TYPE_RAW, true };

/* The PMU of that name. Any machine with one kind of core takes "cpu" for it. */
static const struct pmu *find_pmu(const struct parser *parser, const char *name)
{
	const struct pmu *core = &absent_core;

	for (unsigned int i = 0; i < parser->pmus->len; i++) {
		const struct pmu *pmu = parser->pmus->pdata[i];

		if (!strcmp(pmu->name, name))
			return pmu;
		core = pmu->is_core ? pmu : core;
	}
	return !strcmp(name, "cpu") && !core->own_cpus ? core : NULL;
}

/* A vendor's event comes with the type of its kind of core. */
static bool add_counter(struct parser *parser, const struct parsed_name *name, GError **error)
{
	struct event_spec *spec = add_spec(parser, name, title_of(name->base, name->modifiers));
	const struct pmu *owner = NULL;

	for (unsigned int i = 0; i < parser->pmus->len; i++) {
		const struct pmu *pmu = parser->pmus->pdata[i];

		if (pmu->is_core && (pmu->type == spec->attr.type ||
				     (spec->attr.type == PERF_TYPE_RAW && !pmu->own_cpus)))
			owner = pmu;
	}
	if (owner && owner->own_cpus && owner->cpus)
		spec->cpus = g_array_ref(owner->cpus);
	return event_terms_set(spec, owner, name->terms, error);
}

static bool fail_unknown_pmu(const struct parser *parser, const struct parsed_name *name,
			     GError **error)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; i < parser->pmus->len; i++) {
		const struct pmu *pmu = parser->pmus->pdata[i];

		if (pmu->is_core)
			g_string_append_printf(list, "%s%s", list->len ? " and " : "", pmu->name);
	}
	return fail(error,
		    "this machine has no event or PMU '%s'%s%s; try plain 'cycles', or another "
		    "that 'lprof list' shows",
		    name->base, list->len ? ": its cores have " : "", list->str);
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

/* PMU/TERMS/. "cpu/cycles/" is only another spelling of "cycles". */
static bool add_named_pmu(struct parser *parser, const struct parsed_name *name,
			  const struct pmu *pmu, GError **error)
{
	bool bare = !strcmp(name->base, "cpu") &&
		    generic_event_find(name->terms, &(struct perf_event_attr){ 0 });

	if (pmu->type == PERF_TYPE_TRACEPOINT)
		return fail_usage(error,
				  "name a tracepoint as SUBSYSTEM:NAME, and not by its number");
	if (pmu->own_cpus && !pmu->cpus)
		return fail(error, "all the cores of %s are offline", pmu->name);
	if (pmu != &absent_core)
		return add_for_pmu(parser, name, pmu, name->terms, NULL, bare, error);
	return add_for_pmu(parser, name, pmu, name->terms, NULL, bare, NULL) ||
	       perf_event_fail_no_pmu(error, name->whole);
}

/* libpfm4 takes a while to start, so it is asked last. */
static bool add_tracepoint_or_vendor(struct parser *parser, struct parsed_name *name,
				     GError **error)
{
	g_autoptr(GError) no_tracepoint = NULL;
	unsigned int before = parser->specs->len;
	const char *reason = NULL;

	if (strchr(name->base, ':') && add_tracepoints(parser, name, &no_tracepoint))
		return true;
	if (parser->specs->len == before &&
	    vendor_event_find(name->base, &name->spec.attr, &reason))
		return add_counter(parser, name, error);
	if (reason)
		return fail_usage(error,
				  "'%s' is not a whole event (%s); 'lprof list %.*s' shows them",
				  name->base, reason, (int)strcspn(name->base, ".:"), name->base);
	if (no_tracepoint) {
		g_propagate_error(error, g_steal_pointer(&no_tracepoint));
		return false;
	}
	if (strchr(name->base, '.') && find_pmu(parser, "cpu") == &absent_core)
		return perf_event_fail_no_pmu(error, name->whole);
	return name->terms ? fail_unknown_pmu(parser, name, error)
			   : fail_unknown(name->base, error);
}

static bool add_events(struct parser *parser, struct parsed_name *name, GError **error)
{
	const struct pmu *pmu = name->terms ? find_pmu(parser, name->base) : NULL;

	if (pmu)
		return add_named_pmu(parser, name, pmu, error);

	bool generic = generic_event_find(name->base, &name->spec.attr);
	unsigned int before = parser->specs->len;

	if ((!generic || name->spec.attr.type != PERF_TYPE_SOFTWARE) &&
	    !add_on_pmus(parser, name, generic, error))
		return false;
	if (parser->specs->len > before)
		return true;
	return generic ? add_counter(parser, name, error)
		       : add_tracepoint_or_vendor(parser, name, error);
}

static bool add_name(struct parser *parser, const char *whole, GError **error)
{
	struct parsed_name name = {
		whole,
		.modifiers = "",
		.spec = { .attr.size = sizeof(struct perf_event_attr), .group = parser->group },
	};
	g_autofree char *text = g_strdup(whole);

	if (!parse_name(&name, text, error))
		return false;

	g_autofree char *modifiers = g_strconcat(name.modifiers, parser->group_modifiers, NULL);

	name.modifiers = modifiers;
	return parse_modifiers(&name, error) && add_events(parser, &name, error);
}

/* [NAME]{EVENT,...}[:MODIFIERS] */
static bool add_group(struct parser *parser, const char *whole, GError **error)
{
	g_auto(GStrv) parts = g_strsplit_set(whole, "{}", -1);

	if (g_strv_length(parts) != 3 || whole[strlen(parts[0])] != '{' ||
	    strrchr(whole, '{') != whole + strlen(parts[0]) || !*parts[1])
		return fail_usage(error, "'%s' is not a group such as '{cycles,instructions}:k'",
				  whole);

	g_auto(GStrv) members = event_names_split(parts[1]);

	parser->group = parser->specs->len + 1;
	parser->group_modifiers = parts[2] + (*parts[2] == ':');
	for (char **member = members; *member; member++) {
		if (!add_name(parser, *member, error))
			return false;
	}
	return true;
}

bool event_specs_parse(GPtrArray *specs, const char *name, const char *devices,
		       struct tracefs **tracefs, GError **error)
{
	g_autoptr(GPtrArray) pmus = pmus_read(devices);
	struct parser parser = { specs, pmus, tracefs };

	return (strpbrk(name, "{}") ? add_group : add_name)(&parser, name, error);
}
