#include "profiler/export/export.h"

#include <sys/stat.h>

#include "profiler/compare/load.h"
#include "profiler/export/ctf.h"
#include "profiler/export/folded.h"
#include "profiler/export/html_report.h"
#include "profiler/export/pprof.h"
#include "profiler/export/trace_folder.h"
#include "profiler/model/count/profiles.h"
#include "profiler/model/runs.h"
#include "profiler/output/destination.h"
#include "profiler/output/terminal.h"
#include "profiler/output/text.h"
#include "profiler/perfdata/event_kind.h"

struct export_job {
	const GPtrArray *paths;
	struct recording_options reading;
	const struct export_options *options;
	const char *event; /* the chosen one, or else the first with samples */

	GPtrArray *notes;
	GPtrArray *event_names;			    /* of all recordings, for messages */
	uint64_t recorded, lost, exported, cut_off; /* samples */
	const struct sink *sink;
};

/* What receives the entries of profiles. */
struct sink {
	unsigned int keys;
	struct folded *folded;
	struct pprof *pprof;
};

static void take_stock(struct export_job *job, struct recording *recording)
{
	const struct header *header = recording_header(recording);
	const GPtrArray *notes = recording_notes(recording);

	job->recorded += recording_stats(recording)->samples;
	job->lost += recording_stats(recording)->lost;
	notes_merge(job->notes, notes);
	for (unsigned int i = 0; i < header->events->len; i++) {
		const struct event *event = header_event(header, i);

		if (!event_is_dummy(event))
			note_add(job->event_names, "%s", recording_event_name(recording, event));
	}
}

static bool check_not_empty(struct export_job *job, GError **error)
{
	GPtrArray *names = job->event_names;

	if (job->exported)
		return true;
	if (job->event && !g_ptr_array_find_with_equal_func(names, job->event, g_str_equal, NULL)) {
		g_ptr_array_add(names, NULL);

		g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);

		return fail(error, "no event is called %s; the recorded ones are %s", job->event,
			    list);
	}
	if (!job->recorded)
		return fail(error,
			    "there are no samples to export; record for longer, or raise -F");
	if (job->options->only_locks)
		return fail(error,
			    "no sample that passes the filters is in lock code; try --locks all");
	return fail(error, "no sample passes the filters%s, so nothing was written",
		    job->options->event ? " and -e" : "");
}

/* The first that has samples, in the order in which they were given to the recorder. */
static const char *first_event(const struct profile *profile)
{
	struct profile_entry entry, first = { 0 };

	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		if (!first.event || entry.event->index < first.event->index)
			first = entry;
		if (!first.event->index)
			break;
	}
	return first.event_name;
}

static void add_profile(const struct profile *profile, void *data)
{
	struct export_job *job = data;
	const struct sink *sink = job->sink;
	const char *noted = NULL;
	struct profile_entry entry;

	job->event = job->event ?: first_event(profile);
	if (sink->pprof)
		pprof_begin(sink->pprof, profile_recording(profile));
	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		if (job->options->only_locks && !entry.trace.lock.length)
			continue;
		if (entry.event_name == job->event) {
			job->exported += entry.samples;
			job->cut_off += entry.trace.lock.cut_off ? entry.samples : 0;
			if (sink->pprof)
				pprof_add(sink->pprof, &entry);
			else
				folded_add(sink->folded, &entry);
		} else if (!job->options->event && entry.event_name != noted) {
			noted = entry.event_name;
			note_add(job->notes, "only %s was exported; for %s, give its name to -e",
				 job->event, noted);
		}
	}
	take_stock(job, profile_recording(profile));
}

/* Folded stacks and pprof have no header in which to say it. */
static void note_gaps(struct export_job *job)
{
	if (job->lost)
		note_add(job->notes, "%s samples were lost while recording, and are in no count",
			 format_count(job->lost).text);
	if (job->cut_off && job->reading.locks.parent)
		note_add(job->notes,
			 "%s lock samples have no caller, and count as " CUT_OFF_NAME
			 "; 'lprof report --lock-parent' says how to record them",
			 format_count(job->cut_off).text);
}

static bool add_recordings(struct export_job *job, const struct sink *sink, GError **error)
{
	const struct profile_options needs = { .keys = sink->keys,
					       .chains = CHAIN_FULL,
					       .by_function = sink->folded };

	job->sink = sink;
	if (!profiles_read(job->paths, &job->reading, &needs, add_profile, job, error))
		return false;
	note_gaps(job);
	return check_not_empty(job, error);
}

static bool write_folded(struct export_job *job, FILE *out, GError **error)
{
	g_autoptr(Folded) folded = folded_create(job->options->by_period);

	if (!add_recordings(job, &(struct sink){ FOLDED_KEYS, .folded = folded }, error))
		return false;
	folded_write(folded, out);
	return true;
}

static bool write_pprof(struct export_job *job, FILE *out, GError **error)
{
	g_autoptr(Pprof) pprof = pprof_create();

	if (!add_recordings(job, &(struct sink){ PPROF_KEYS, .pprof = pprof }, error))
		return false;
	pprof_write(pprof, out);
	return true;
}

static bool write_runs(struct export_job *job, FILE *out, GError **error)
{
	return runs_export(job->paths, &job->reading, job->event, out, job->notes, error);
}

static struct recording *open_in_order(struct export_job *job, GError **error)
{
	job->reading.ordered = true;
	return recording_open(job->paths->pdata[0], &job->reading, error);
}

static bool write_html(struct export_job *job, FILE *out, GError **error)
{
	bool folded = job->reading.locks.parent;

	job->reading.locks.parent = true;

	g_autoptr(Recording) recording = open_in_order(job, error);

	if (!recording ||
	    !html_write_report(recording, job->paths->pdata[0], folded, out, &job->exported, error))
		return false;
	take_stock(job, recording);
	return check_not_empty(job, error);
}

static bool export_file(struct export_job *job, GError **error)
{
	g_autofree char *data = NULL;
	size_t size;
	FILE *out = open_memstream(&data, &size);

	if (!out)
		return fail_errno(error, "cannot export");

	bool written = job->options->format->write(job, out, error);

	if (fclose(out) && written)
		return fail_errno(error, "cannot export");
	return written && destination_save(job->options->output, data, size, error);
}

static bool export_trace(struct export_job *job, GError **error)
{
	g_autoptr(Recording) recording = open_in_order(job, error);
	g_autoptr(TraceFolder) folder =
		recording ? trace_folder_create(job->options->output, error) : NULL;

	if (!folder || !ctf_write(recording, job->event, folder->fd, &job->exported, error))
		return false;
	take_stock(job, recording);
	return check_not_empty(job, error) && trace_folder_publish(folder, error);
}

const struct export_format export_formats[] = {
	{ "folded", write_folded, .merges = true, .for_terminals = true, .takes_event = true,
	  .takes_weight = true, .takes_only_locks = true },
	{ "pprof", write_pprof, .merges = true, .takes_event = true, .takes_only_locks = true },
	{ "ctf", .takes_event = true },
	{ "html", write_html },
	{ "runs", write_runs, .merges = true, .for_terminals = true, .takes_event = true },
	{ 0 },
};

static bool check_spares_recordings(const struct export_job *job, GError **error)
{
	const GPtrArray *paths = job->paths;
	struct stat output, input;

	for (unsigned int i = 0; i < paths->len; i++) {
		if (!stat(job->options->output, &output) && !stat(paths->pdata[i], &input) &&
		    output.st_dev == input.st_dev && output.st_ino == input.st_ino)
			return fail_usage(error, "%s is the recording itself; give -o another name",
					  job->options->output);
	}
	if (strcmp(job->options->output, "-") != 0 && file_is_recording(job->options->output))
		return fail_usage(error,
				  "%s is a recording; read it with -i, and give -o another name",
				  job->options->output);
	return true;
}

bool export_recordings(const GPtrArray *paths, const struct recording_options *reading,
		       const struct export_options *options, GError **error)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) event_names = g_ptr_array_new_with_free_func(g_free);
	struct export_job job = { paths, *reading, options, options->event, notes, event_names };

	if (!check_spares_recordings(&job, error) ||
	    !(options->format->write ? export_file : export_trace)(&job, error))
		return false;
	say_notes(notes);
	return true;
}
