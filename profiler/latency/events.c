#include "profiler/latency/events.h"

#include "profiler/latency/binding.h"
#include "profiler/perfdata/tracing_data.h"

static const char *find_name(const GPtrArray *names, const char *wanted)
{
	for (unsigned int i = 0; i < names->len; i++) {
		if (!g_ascii_strcasecmp(names->pdata[i], wanted))
			return names->pdata[i];
	}
	return NULL;
}

static bool has_role(const struct rule *rule, enum step_role role, const GPtrArray *events)
{
	for (unsigned int i = 0; i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];

		if (step->role == role && find_name(events, step->event))
			return true;
	}
	return false;
}

static bool check_events(const struct rule *rule, const GPtrArray *known, GPtrArray *notes,
			 GError **error)
{
	for (unsigned int i = 0; i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];
		bool optional = step->role == STEP_AGAIN || step->role == STEP_CANCEL;

		if (find_name(known, step->event))
			continue;
		if (step->role == STEP_VIA || (!optional && !has_role(rule, step->role, known)))
			return fail(error,
				    "this kernel has no tracepoint %s, which rule '%s' needs; "
				    "'lprof list' shows those that it has",
				    step->event, rule->name);
		if (!rule->builtin)
			note_add(notes, "%s: this kernel has no tracepoint %s", step->place,
				 step->event);
	}
	return true;
}

/* Tries the rule on the header that a recording of these tracepoints would have. */
static bool check_fields(const struct rule *rule, const GPtrArray *names, bool cgroups,
			 const struct tracefs *tracefs, GError **error)
{
	g_autoptr(GPtrArray) loaded =
		g_ptr_array_new_with_free_func((GDestroyNotify)tracepoint_destroy);
	g_autofree struct format_text *formats = g_new(struct format_text, names->len);
	g_autoptr(Header) header = header_create();
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_RAW | (cgroups ? PERF_SAMPLE_CGROUP : 0),
	};

	for (unsigned int i = 0; i < names->len; i++) {
		struct tracepoint *tracepoint = tracepoint_load(tracefs, names->pdata[i], error);

		if (!tracepoint)
			return false;
		g_ptr_array_add(loaded, tracepoint);
		formats[i] = (struct format_text){ tracepoint->system, tracepoint->format };
		attr.config = tracepoint->id;
		header_add_event(header, &attr, names->pdata[i]);
	}
	header->tracing_data = tracing_encode(formats, names->len);
	tracing_attach(header);
	return rule_try(rule, header, error);
}

/* Appends those events of the starts, or of the other steps, that are @known and in neither list.
 */
static void collect(GPtrArray *list, const GPtrArray *taken, const struct rule *rule, bool starts,
		    const GPtrArray *known)
{
	for (unsigned int i = 0; i < rule->steps->len; i++) {
		const struct step *step = rule->steps->pdata[i];
		const char *name = find_name(known, step->event);

		if (name && (step->role == STEP_START) == starts && !find_name(list, name) &&
		    !find_name(taken, name))
			g_ptr_array_add(list, (char *)name);
	}
}

bool latency_events_add(struct record_options *options, const struct rule *rule,
			const char *const *extra, const struct tracefs *tracefs, GPtrArray *notes,
			GError **error)
{
	g_autoptr(GPtrArray) known = tracepoint_names(tracefs, "*:*");
	g_autoptr(GPtrArray) starts = g_ptr_array_new(), others = g_ptr_array_new();

	collect(starts, others, rule, true, known);
	for (; extra && *extra; extra++) {
		if (!find_name(starts, *extra))
			g_ptr_array_add(others, (char *)*extra);
	}
	collect(others, starts, rule, false, known);

	/*
	 * Only starts need stacks. They come last, for events are enabled in order, and a start
	 * whose end went unseen could pair with a later one.
	 */
	for (unsigned int i = 0; i < others->len; i++) {
		g_autofree char *bare = g_strconcat(others->pdata[i], "/call-graph=no/", NULL);

		record_options_add_event(options, bare, NULL);
	}
	for (unsigned int i = 0; i < starts->len; i++)
		record_options_add_event(options, starts->pdata[i], NULL);
	options->call_graph = CALL_GRAPH_FP;

	g_ptr_array_extend(starts, others, NULL, NULL);
	if (!check_events(rule, known, notes, error))
		return false;
	/* Cgroups are recorded only for a rule that does not fit without them. */
	if (check_fields(rule, starts, false, tracefs, NULL))
		return true;
	options->all_cgroups = true;
	return check_fields(rule, starts, true, tracefs, error);
}
