#include <sys/stat.h>
#include <unistd.h>

#include "profiler/cmd/input.h"
#include "profiler/export/ctf.h"
#include "profiler/export/destination.h"
#include "profiler/export/folded.h"
#include "profiler/export/html_report.h"
#include "profiler/export/pprof.h"
#include "profiler/output/terminal.h"
#include "profiler/output/text.h"
#include "profiler/perfdata/event_kind.h"

struct export_job {
	struct input *input;
	const struct exporter *exporter;
	const char *output;
	const char *event; /* interned */
	bool event_chosen, weight_chosen, by_period, only_locks;

	GPtrArray *notes;
	GPtrArray *event_names;		      /* of all recordings, for messages */
	uint64_t recorded, exported, cut_off; /* samples */
};

struct exporter {
	const char *name;
	/* Writes the content of a file, or is NULL for a format that is a directory. */
	bool (*write)(struct export_job *job, FILE *out, GError **error);
	bool for_terminals;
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
	for (unsigned int i = 0; i < notes->len; i++)
		note_add(job->notes, "%s", (char *)notes->pdata[i]);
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
	if (job->only_locks)
		return fail(error,
			    "no sample that passes the filters is in lock code; try --locks all");
	return fail(error, "no sample passes the filters%s, so nothing was written",
		    job->event_chosen ? " and -e" : "");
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

static void add_profile(struct export_job *job, const struct sink *sink,
			const struct profile *profile)
{
	const char *noted = NULL;
	struct profile_entry entry;

	job->event = job->event ?: first_event(profile);
	if (sink->pprof)
		pprof_begin(sink->pprof, profile_recording(profile));
	for (size_t position = 0; profile_next(profile, &position, &entry);) {
		if (job->only_locks && !entry.trace.lock.length)
			continue;
		if (entry.event_name == job->event) {
			job->exported += entry.samples;
			job->cut_off += entry.trace.lock.cut_off ? entry.samples : 0;
			if (sink->pprof)
				pprof_add(sink->pprof, &entry);
			else
				folded_add(sink->folded, &entry);
		} else if (!job->event_chosen && entry.event_name != noted) {
			noted = entry.event_name;
			note_add(job->notes, "only %s was exported; for %s, give its name to -e",
				 job->event, noted);
		}
	}
}

/* Folded stacks and pprof have no header in which to say it. */
static void note_gaps(struct export_job *job, uint64_t lost)
{
	if (lost)
		note_add(job->notes, "%s samples were lost while recording, and are in no count",
			 format_count(lost).text);
	if (job->cut_off && job->input->options.locks.parent)
		note_add(job->notes,
			 "%s lock samples have no caller, and count as " CUT_OFF_NAME
			 "; 'lprof report --lock-parent' says how to record them",
			 format_count(job->cut_off).text);
}

static bool add_recordings(struct export_job *job, const struct sink *sink, GError **error)
{
	const struct profile_options needs = { .keys = sink->keys, .chains = CHAIN_FULL };
	g_autoptr(GPtrArray) paths = input_paths(job->input, error);
	uint64_t lost = 0;

	for (unsigned int i = 0; paths && i < paths->len; i++) {
		g_autoptr(Recording) recording =
			recording_open(paths->pdata[i], &job->input->options, error);
		g_autoptr(Profile) profile =
			recording ? profile_read(recording, &needs, error) : NULL;

		if (!profile)
			return false;
		add_profile(job, sink, profile);
		take_stock(job, recording);
		lost += recording_stats(recording)->lost;
	}
	note_gaps(job, lost);
	return paths && check_not_empty(job, error);
}

static bool write_folded(struct export_job *job, FILE *out, GError **error)
{
	g_autoptr(Folded) folded = folded_create(job->by_period);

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

static struct recording *open_in_order(struct export_job *job, GError **error)
{
	job->input->options.ordered = true;
	return input_open(job->input, error);
}

static bool write_html(struct export_job *job, FILE *out, GError **error)
{
	bool folded = job->input->options.locks.parent;

	job->input->options.locks.parent = true;

	g_autoptr(Recording) recording = open_in_order(job, error);

	if (!recording || !html_write_report(recording, folded, out, &job->exported, error))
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

	bool written = job->exporter->write(job, out, error);

	if (fclose(out) && written)
		return fail_errno(error, "cannot export");
	return written && export_save_file(job->output, data, size, error);
}

static bool export_trace(struct export_job *job, GError **error)
{
	g_autoptr(Recording) recording = open_in_order(job, error);
	g_autofree char *temporary = recording ? export_begin_trace(job->output, error) : NULL;

	if (!temporary)
		return false;
	if (ctf_write(recording, job->event, temporary, &job->exported, error)) {
		take_stock(job, recording);
		if (check_not_empty(job, error) &&
		    export_commit_trace(temporary, job->output, error))
			return true;
	}
	export_discard_trace(temporary);
	return false;
}

static const struct exporter exporters[] = {
	{ "folded", write_folded, .for_terminals = true },
	{ "pprof", write_pprof },
	{ "ctf" },
	{ "html", write_html },
};

enum {
	OPT_FORMAT = 0x100,
	OPT_WEIGHT,
	OPT_ONLY_LOCKS,
};

static const struct argp_option options[] = {
	{ "format", OPT_FORMAT, "FORMAT", 0,
	  "folded for flame graph tools, pprof for profile stores, ctf for Trace Compass, or html "
	  "for a browser" },
	{ "output", 'o', "PATH", 0,
	  "The file to write (default: standard output), or for ctf the directory" },
	{ "event", 'e', "NAME", 0,
	  "Export this event alone (default: the first with samples; for ctf, all)" },
	{ "weight", OPT_WEIGHT, "WHAT", 0,
	  "What folded stacks count: samples (the default) or period" },
	{ "only-locks", OPT_ONLY_LOCKS, NULL, 0,
	  "For folded and pprof: lock time alone; implies --lock-parent" },
	{ 0 },
};

static const struct exporter *parse_format(struct argp_state *state, const char *arg)
{
	const char *names[G_N_ELEMENTS(exporters) + 1] = { NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++)
		names[i] = exporters[i].name;
	return &exporters[option_choice(state, "--format", arg, names)];
}

static void check_options(struct argp_state *state, const struct export_job *job)
{
	const struct exporter *exporter = job->exporter;
	bool to_stdout = !strcmp(job->output, "-");

	if (!exporter)
		argp_error(state, "choose a --format: folded, pprof, ctf or html");
	else if (!exporter->write && to_stdout)
		argp_error(state, "a CTF trace is a directory; name it with -o");
	else if (!exporter->for_terminals && to_stdout && isatty(STDOUT_FILENO))
		argp_error(state, "%s is not for a terminal; name a file with -o", exporter->name);
	else if (job->event_chosen && exporter->write == write_html)
		argp_error(state, "the page shows every event; leave out -e");
	else if (job->weight_chosen && exporter->write != write_folded)
		argp_error(state, "--weight is for --format folded alone");
	else if (job->only_locks && exporter->write != write_folded &&
		 exporter->write != write_pprof)
		argp_error(state, "--only-locks is for --format folded and pprof");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const weights[] = { "samples", "period", NULL };
	struct export_job *job = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = job->input;
		break;
	case OPT_FORMAT:
		job->exporter = parse_format(state, arg);
		break;
	case 'o':
		if (!*arg)
			argp_error(state, "-o takes a name");
		job->output = arg;
		break;
	case 'e':
		job->event = g_intern_string(arg);
		job->event_chosen = true;
		break;
	case OPT_WEIGHT:
		job->by_period = option_choice(state, "--weight", arg, weights);
		job->weight_chosen = true;
		break;
	case OPT_ONLY_LOCKS:
		job->only_locks = job->input->options.locks.parent = true;
		break;
	case ARGP_KEY_ARG:
		input_add(job->input, arg);
		break;
	case ARGP_KEY_END:
		check_options(state, job);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	options,
	parse_option,
	"--format FORMAT [FILE...]",
	"Convert a recording for another tool. folded and pprof also merge several recordings, or "
	"a folder of runs, by name."
	"\vExamples:\n"
	"  lprof export --format html -o locks.html\n"
	"  lprof export --format folded --only-locks | flamegraph.pl >locks.svg\n"
	"  lprof export --format pprof -i runs/ -o profile.pb.gz\n"
	"  lprof export --format ctf -i perf.data -o trace",
	(const struct argp_child[]){ { &input_argp }, { 0 } },
};

static bool check_spares_recordings(const struct export_job *job, GError **error)
{
	g_autoptr(GPtrArray) paths = input_paths(job->input, error);
	struct stat output, input;

	for (unsigned int i = 0; paths && i < paths->len; i++) {
		if (!stat(job->output, &output) && !stat(paths->pdata[i], &input) &&
		    output.st_dev == input.st_dev && output.st_ino == input.st_ino)
			return fail_usage(error, "%s is the recording itself; give -o another name",
					  job->output);
	}
	if (paths && strcmp(job->output, "-") != 0 && export_would_destroy_recording(job->output))
		return fail_usage(error,
				  "%s is a recording; read it with -i, and give -o another name",
				  job->output);
	return paths;
}

static int export_main(int argc, char **argv, GError **error)
{
	g_auto(Input) input = { 0 };
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) event_names = g_ptr_array_new_with_free_func(g_free);
	struct export_job job = { &input, .output = "-", .notes = notes,
				  .event_names = event_names };

	argp_parse(&argp, argc, argv, 0, NULL, &job);
	if (check_spares_recordings(&job, error) &&
	    (job.exporter->write ? export_file(&job, error) : export_trace(&job, error)))
		say_notes(notes);
	return 0;
}

const struct command export_command = { "export",
					"Convert a recording to HTML, folded stacks, pprof or CTF",
					export_main };
