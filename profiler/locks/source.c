#include "profiler/locks/source.h"

#include "profiler/output/terminal.h"

struct findings {
	struct locks_report *report;
	GPtrArray *notes;
};

static void add_profile(const struct profile *profile, void *data)
{
	struct findings *findings = data;

	locks_add(findings->report, profile);
	notes_merge(findings->notes, recording_notes(profile_recording(profile)));
}

static bool check_event(const struct locks_report *report, GError **error)
{
	const GPtrArray *events = report->summary->events;
	g_autoptr(GString) names = g_string_new(NULL);

	if (report->event || !report->options.event)
		return true;
	for (unsigned int i = 0; i < events->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       ((struct report_event *)events->pdata[i])->name);
	return fail(error, "there are no samples of %s; the events are %s", report->options.event,
		    names->str);
}

bool locks_read(struct locks_report *report, const GPtrArray *paths,
		const struct recording_options *reading, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct profile_options needs = locks_needs(&report->options);

	if (!profiles_read(paths, reading, &needs, add_profile, &(struct findings){ report, notes },
			   error))
		return false;
	say_notes(notes);
	return check_event(report, error);
}

bool locks_record(const struct locks_job *job, int *status_ret, GError **error)
{
	job->record->holders = true;
	job->record->call_graph = job->record->call_graph ?: CALL_GRAPH_FP;
	if (job->reading->lock_func)
		job->record->lock_func = g_regex_ref(job->reading->lock_func);
	if (!target_check(job->target, error))
		return false;

	g_autoptr(Live) live = live_create(job->record, job->target, &job->setup, error);

	if (!live)
		return false;
	if (!recorder_workload(live->recorder) && !job->record->duration_ns)
		say("recording until Ctrl-C");
	if (!live_start(live, job->reading, error))
		return false;

	g_autoptr(Profile) profile = profile_read(live->recording, &job->needs, error);

	if (!live_finish(live, error))
		return false;
	live_notes(live);
	*status_ret = recorder_wait_command(live->recorder);
	job->sink(profile, job->data);
	say_notes(live_notes(live));
	return true;
}
