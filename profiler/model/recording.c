#include "profiler/model/recording.h"

#include <unistd.h>

#include "profiler/model/caveats.h"
#include "profiler/model/reader.h"
#include "profiler/perfdata/event_kind.h"

struct recording {
	char *name;
	struct recording_options options;
	GPtrArray *notes;
	GPtrArray *event_names;
	struct machine machine;
	struct tracer tracer;
	struct sample_reader reader;
};

static struct source_options source_options_for(const struct recording_options *options)
{
	return (struct source_options){
		.ordered = options->ordered,
		.live = options->live,
		.read_ahead = (options->jobs ?: g_get_num_processors()) > 1,
	};
}

static struct recording *recording_create(struct source *source, const char *name,
					  const struct recording_options *options)
{
	if (!source)
		return NULL;

	struct recording *recording = g_new0(struct recording, 1);

	recording->name = g_strdup(name);
	recording->options = *options;
	recording->notes = g_ptr_array_new_with_free_func(g_free);
	recording->event_names = g_ptr_array_new();
	machine_init(&recording->machine, source_header(source), &recording->options.symbols,
		     recording->notes);
	tracer_init(&recording->tracer, &recording->machine, &recording->options,
		    recording->reader.stats.unwind_ends);
	reader_init(&recording->reader, source, recording->name, &recording->tracer);
	return recording;
}

struct recording *recording_open(const char *path, const struct recording_options *options,
				 GError **error)
{
	struct source_options reading = source_options_for(options);
	struct recording_options resolved = *options;

	if (!filter_resolve_time(&resolved.filter, path, error))
		return NULL;
	return recording_create(source_open(path, &reading, error),
				strcmp(path, "-") ? path : "standard input", &resolved);
}

struct recording *recording_open_fd(int fd, const char *name,
				    const struct recording_options *options, GError **error)
{
	struct source_options reading = source_options_for(options);

	if (!filter_resolve_time(&(struct filter){ .by_percent = options->filter.by_percent }, "-",
				 error)) {
		close(fd);
		return NULL;
	}
	return recording_create(source_open_fd(fd, name, &reading, error), name, options);
}

void recording_destroy(struct recording *recording)
{
	tracer_deinit(&recording->tracer);
	machine_deinit(&recording->machine);
	reader_deinit(&recording->reader);
	g_ptr_array_unref(recording->event_names);
	g_ptr_array_unref(recording->notes);
	g_free(recording->name);
	g_free(recording);
}

const struct sample *recording_next(struct recording *recording)
{
	return reader_next(&recording->reader);
}

bool recording_ended(const struct recording *recording)
{
	return recording->reader.ended;
}

bool recording_finish(struct recording *recording, GError **error)
{
	tracer_finish(&recording->tracer);
	if (!reader_finish(&recording->reader, error))
		return false;
	caveats_note(recording, recording_source_stats(recording));
	return true;
}

const char *recording_comm(struct recording *recording, const struct sample *sample)
{
	return machine_comm(&recording->machine, sample);
}

const char *recording_cgroup(struct recording *recording, const struct sample *sample)
{
	return machine_cgroup(&recording->machine, sample->cgroup);
}

int32_t recording_pid_of(struct recording *recording, int32_t tid)
{
	const struct thread *thread = tasks_find(recording->machine.tasks, tid);

	return thread ? thread->process->pid : NO_TASK;
}

const char *recording_event_name(struct recording *recording, const struct event *event)
{
	if (event->index >= recording->event_names->len)
		event_names_extend(recording->event_names, recording_header(recording));
	return recording->event_names->pdata[event->index];
}

uint64_t recording_unfiltered_period(const struct recording *recording, const struct event *event)
{
	const GArray *periods = recording->reader.periods;

	return event->index < periods->len ? g_array_index(periods, uint64_t, event->index) : 0;
}

const char *recording_name(const struct recording *recording)
{
	return recording->name;
}

const struct recording_options *recording_options(const struct recording *recording)
{
	return &recording->options;
}

const struct header *recording_header(const struct recording *recording)
{
	return source_header(recording->reader.source);
}

const struct recording_stats *recording_stats(const struct recording *recording)
{
	return &recording->reader.stats;
}

const struct source_stats *recording_source_stats(const struct recording *recording)
{
	return source_stats(recording->reader.source);
}

struct sample_reader *recording_reader(struct recording *recording)
{
	return &recording->reader;
}

struct tracer *recording_tracer(struct recording *recording)
{
	return &recording->tracer;
}

struct kernel *recording_kernel(struct recording *recording)
{
	return tracer_kernel(&recording->tracer);
}

struct lock_source *recording_lock_source(struct recording *recording)
{
	return recording->machine.locks;
}

GPtrArray *recording_notes(struct recording *recording)
{
	return recording->notes;
}

bool recording_has_single_events(const struct recording *recording, const char *user,
				 GError **error)
{
	return !header_aggregate_ns(recording_header(recording)) ||
	       fail(error,
		    "%s holds counts, and %s needs each event with its time; record without "
		    "--aggregate",
		    recording_name(recording), user);
}
