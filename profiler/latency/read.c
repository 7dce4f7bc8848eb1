#include "profiler/latency/read.h"

#include "profiler/latency/owners.h"
#include "profiler/latency/summed.h"

#define SURVEY_WORST 100

static uint64_t time_of(const struct latency_input *input, const struct sample *sample)
{
	return sample->time + input->offset_ns;
}

/* Hands over the samples in order of time. @heads has the next one of each input. */
static void merge(struct matcher *matcher, const struct latency_input *inputs, unsigned int count,
		  const struct sample **heads)
{
	for (;;) {
		unsigned int first = 0;

		for (unsigned int i = 1; i < count; i++) {
			if (heads[i] &&
			    (!heads[first] ||
			     time_of(&inputs[i], heads[i]) < time_of(&inputs[first], heads[first])))
				first = i;
		}
		if (!heads[first])
			return;
		matcher_add(matcher, first, heads[first]);
		heads[first] = recording_next(inputs[first].recording);
	}
}

static bool check_offset(const struct latency_input *input, const struct sample *first,
			 GError **error)
{
	if (first && input->offset_ns < 0 && first->time < -(uint64_t)input->offset_ns)
		return fail(
			error,
			"the clock offset puts %s before time 0; add it to the other recordings "
			"instead",
			recording_name(input->recording));
	return true;
}

/* Without them no rule fits, and the complaint about its events or fields would mislead. */
static bool check_formats(struct recording *recording, GError **error)
{
	const struct header *header = recording_header(recording);
	bool missing = false;

	for (unsigned int i = 0; i < header->events->len; i++) {
		if (header_event(header, i)->format)
			return true;
		missing |= header_event(header, i)->attr.type == PERF_TYPE_TRACEPOINT;
	}
	return !missing ||
	       fail(error,
		    "%s lacks the formats of its tracepoints, which perf puts at the end of a "
		    "file; give the whole file to -i, not through a pipe, or record again",
		    recording_name(recording));
}

static struct latency *read_waits(const struct rule *rule, const struct latency_input *inputs,
				  unsigned int count, const struct latency_options *options,
				  GError **error)
{
	g_autofree const struct sample **heads = g_new(const struct sample *, count);
	unsigned int summed = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct recording *recording = inputs[i].recording;

		heads[i] = recording_next(recording);
		if (!(heads[i] ? check_offset(&inputs[i], heads[i], error)
			       : recording_finish(recording, error)) ||
		    !check_formats(recording, error) ||
		    !recording_has_single_events(recording, "latency", error))
			return NULL;
		summed += !heads[i] && recording_header(recording)->payloads[PRIVATE_LOCK_WAITS];
	}
	if (summed)
		return latency_from_sums(rule, inputs, count, options, error);

	g_autoptr(Matcher) matcher = matcher_create(rule, inputs, count, options, error);
	g_autofree const struct sample **firsts = g_memdup2(heads, count * sizeof(*heads));

	if (!matcher)
		return NULL;
	merge(matcher, inputs, count, heads);
	for (unsigned int i = 0; i < count; i++) {
		if (firsts[i] && !recording_finish(inputs[i].recording, error))
			return NULL;
	}
	return matcher_finish(matcher);
}

struct latency *latency_read(const struct rule *rule, const struct latency_input *inputs,
			     unsigned int count, const struct latency_options *options,
			     GError **error)
{
	struct latency *latency = read_waits(rule, inputs, count, options, error);

	if (latency && rule_is_lock(rule))
		latency_add_owners(
			latency, inputs, count,
			latency_is_filtered(rule, options, recording_options(inputs->recording)));
	return latency;
}

bool latency_has_lock_waits(const struct header *header)
{
	g_autoptr(GPtrArray) rules = rules_builtin();

	return header->payloads[PRIVATE_LOCK_WAITS] || rule_fits(rules_find(rules, "lock"), header);
}

struct latency *latency_read_locks(struct recording *recording, GError **error)
{
	g_autoptr(GPtrArray) rules = rules_builtin();

	return latency_read(rules_find(rules, "lock"), &(struct latency_input){ recording }, 1,
			    &(struct latency_options){ 0 }, error);
}

struct latency_survey {
	struct latency_input input;
	struct latency_options options;
	GPtrArray *rules;
	GPtrArray *matchers; /* NULL until the recording's events are known */
};

struct latency_survey *latency_survey_create(struct recording *recording)
{
	struct latency_survey *survey = g_new(struct latency_survey, 1);

	*survey = (struct latency_survey){ { recording },
					   { SURVEY_WORST, .flame = true },
					   rules_builtin() };
	return survey;
}

void latency_survey_destroy(struct latency_survey *survey)
{
	g_clear_pointer(&survey->matchers, g_ptr_array_unref);
	g_ptr_array_unref(survey->rules);
	g_free(survey);
}

static void survey_note(struct latency_survey *survey, const GError *error)
{
	note_add(recording_notes(survey->input.recording), "latencies are left out: %s",
		 error->message);
}

static void survey_start(struct latency_survey *survey)
{
	survey->matchers = g_ptr_array_new_with_free_func((GDestroyNotify)matcher_destroy);
	for (unsigned int i = 0; i < survey->rules->len; i++) {
		const struct rule *rule = survey->rules->pdata[i];
		g_autoptr(GError) error = NULL;

		if (!rule_fits(rule, recording_header(survey->input.recording)))
			continue;

		struct matcher *matcher =
			matcher_create(rule, &survey->input, 1, &survey->options, &error);

		if (matcher)
			g_ptr_array_add(survey->matchers, matcher);
		else
			survey_note(survey, error);
	}
}

void latency_survey_add(struct latency_survey *survey, const struct sample *sample)
{
	if (!survey->matchers)
		survey_start(survey);
	for (unsigned int i = 0; i < survey->matchers->len; i++)
		matcher_add(survey->matchers->pdata[i], 0, sample);
}

static void survey_add_sums(struct latency_survey *survey, GPtrArray *results)
{
	g_autoptr(GError) error = NULL;
	struct latency *summed = latency_from_sums(rules_find(survey->rules, "lock"),
						   &survey->input, 1, &survey->options, &error);

	if (summed)
		g_ptr_array_add(results, summed);
	else
		survey_note(survey, error);
}

GPtrArray *latency_survey_finish(struct latency_survey *survey)
{
	GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)latency_destroy);
	struct recording *recording = survey->input.recording;

	for (unsigned int i = 0; survey->matchers && i < survey->matchers->len; i++)
		g_ptr_array_add(results, matcher_finish(survey->matchers->pdata[i]));
	if (recording_header(recording)->payloads[PRIVATE_LOCK_WAITS])
		survey_add_sums(survey, results);
	for (unsigned int i = 0; i < results->len; i++) {
		struct latency *latency = results->pdata[i];
		const struct rule *rule = rules_find(survey->rules, latency->rule);

		if (rule_is_lock(rule))
			latency_add_owners(latency, &survey->input, 1,
					   latency_is_filtered(rule, &survey->options,
							       recording_options(recording)));
	}
	return results;
}

static void clear_input(void *input)
{
	recording_destroy(((struct latency_input *)input)->recording);
}

struct latency *latency_read_files(const struct rule *rule, const GPtrArray *paths,
				   const int64_t *offsets_ns,
				   const struct recording_options *reading,
				   const struct latency_options *options, GPtrArray *notes,
				   GError **error)
{
	g_autoptr(GArray) opened = g_array_new(false, false, sizeof(struct latency_input));

	g_array_set_clear_func(opened, clear_input);
	for (unsigned int i = 0; i < paths->len; i++) {
		struct latency_input input = { .recording = recording_open(paths->pdata[i], reading,
									   error),
					       .offset_ns = offsets_ns[i] };

		if (!input.recording)
			return NULL;
		g_array_append_val(opened, input);
	}

	const struct latency_input *inputs = (struct latency_input *)opened->data;
	struct latency *latency = latency_read(rule, inputs, opened->len, options, error);

	for (unsigned int i = 0; i < opened->len; i++) {
		const GPtrArray *own = recording_notes(inputs[i].recording);

		for (unsigned int j = 0; j < own->len; j++)
			g_ptr_array_add(notes, g_strdup(own->pdata[j]));
	}
	return latency;
}
