#include "profiler/capture/event_terms.h"

#include "profiler/capture/names/generic_events.h"
#include "profiler/capture/names/vendor_events.h"

static bool parse_number(const char *text, uint64_t *ret)
{
	bool hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + 2 * hex, hex ? 16 : 10, 0, UINT64_MAX, ret, NULL);
}

/* The terms that any event takes. @value is NULL if there is none. */
static bool set_common_term(struct event_spec *spec, const char *term, const char *value)
{
	bool freq = !strcmp(term, "freq");
	uint64_t number;

	if (!value)
		return false;
	if (!strcmp(term, "call-graph") && !strcmp(value, "no")) {
		spec->no_chain = true;
	} else if (!strcmp(term, "name") && *value) {
		g_free(spec->name);
		spec->name = g_shell_unquote(value, NULL) ?: g_strdup(value);
	} else if ((freq || !strcmp(term, "period")) && parse_number(value, &number) && number &&
		   number <= (freq ? INT32_MAX : INT64_MAX)) {
		spec->attr.freq = freq;
		spec->attr.sample_period = number;
	} else {
		return false;
	}
	return true;
}

/* A generic event names its kind of core in the upper half of config, and a raw one in type. */
static void bind_to_pmu(struct perf_event_attr *attr, const struct pmu *pmu)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = pmu->type;
	else if (pmu->own_cpus && attr->type != PERF_TYPE_SOFTWARE)
		attr->config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
}

static bool set_core_event(struct perf_event_attr *attr, const struct pmu *pmu, const char *name)
{
	const char *reason;

	if (!generic_event_find(name, attr) && !vendor_event_find(name, attr, &reason))
		return false;
	bind_to_pmu(attr, pmu);
	return true;
}

static bool fail_term(const struct pmu *pmu, const char *term, const char *value, GError **error)
{
	g_autoptr(GPtrArray) names = pmu ? pmu_names(pmu, "format") : g_ptr_array_new();
	g_autoptr(GString) list = g_string_new(pmu ? "config=N, " : "");

	if (g_str_equal(term, "max-stack") || g_str_equal(term, "call-graph"))
		return fail_usage(error, "one event cannot have its own %s; %s sets it for all",
				  term,
				  g_str_equal(term, "max-stack") ? "--depth" : "--call-graph");
	for (unsigned int i = 0; i < names->len; i++)
		g_string_append_printf(list, "%s=N, ", (char *)names->pdata[i]);
	return fail_usage(error,
			  "unknown term '%s%s%s'; there are %speriod=N, freq=N, name=TEXT and "
			  "call-graph=no%s",
			  term, value ? "=" : "", value ?: "", list->str,
			  pmu ? ", and the events that 'lprof list pmu' shows" : "");
}

static bool set_terms(struct event_spec *spec, const struct pmu *pmu, const char *terms,
		      bool in_alias, GError **error);

static bool set_term(struct event_spec *spec, const struct pmu *pmu, const char *term,
		     const char *value, bool in_alias, GError **error)
{
	uint64_t number = 1;

	if (set_common_term(spec, term, value))
		return true;
	if (!pmu)
		return fail_term(pmu, term, value, error);
	if (pmu_has_term(pmu, term)) {
		/* An alias leaves such a term to the user. */
		if (in_alias && !g_strcmp0(value, "?"))
			return true;
		if (value && !parse_number(value, &number))
			return fail_usage(error, "the term '%s' takes a number, not '%s'", term,
					  value);
		return pmu_set_term(pmu, term, number, &spec->attr, error);
	}
	if (value || in_alias)
		return fail_term(pmu, term, value, error);

	/* The kernel's generic event comes before an alias of its name, as it does without a PMU.
	 */
	bool generic = pmu->is_core && generic_event_find(term, &(struct perf_event_attr){ 0 });
	g_autofree char *alias = generic ? NULL : pmu_alias(pmu, term);

	if (alias)
		return set_terms(spec, pmu, alias, true, error);
	return (pmu->is_core && set_core_event(&spec->attr, pmu, term)) ||
	       fail_term(pmu, term, value, error);
}

static bool set_terms(struct event_spec *spec, const struct pmu *pmu, const char *terms,
		      bool in_alias, GError **error)
{
	g_auto(GStrv) list = g_strsplit(terms ?: "", ",", -1);

	for (char **item = list; *item; item++) {
		char *value = *item, *term = g_strstrip(strsep(&value, "="));

		if ((*term || value) &&
		    !set_term(spec, pmu, term, value ? g_strstrip(value) : NULL, in_alias, error))
			return false;
	}
	return true;
}

bool event_terms_set(struct event_spec *spec, const struct pmu *pmu, const char *terms,
		     GError **error)
{
	return set_terms(spec, pmu, terms, false, error);
}
