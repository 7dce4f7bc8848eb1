#include "profiler/model/filter.h"

#include <sys/stat.h>

#include "profiler/perfdata/source.h"

static bool allows(GHashTable *set, gconstpointer member)
{
	return !set || g_hash_table_contains(set, member);
}

bool filter_resolve_time(struct filter *filter, const char *path, GError **error)
{
	struct stat status;

	if (!filter->by_percent)
		return true;
	if (!strcmp(path, "-") ||
	    (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return fail_usage(error,
				  "percentages in --time need the recording's length, which a pipe "
				  "does not tell in advance; give seconds, or a file");

	g_autoptr(Source) source = source_open(path, &(struct source_options){ 0 }, error);
	uint64_t first = UINT64_MAX, last = 0;
	const struct record *records;
	ssize_t count = -1;

	while (source && (count = source_read(source, &records, error)) > 0) {
		for (ssize_t i = 0; i < count && record_is_sample(records); i++) {
			first = MIN(first, records[i].time);
			last = MAX(last, records[i].time);
		}
	}
	first = MIN(first, last);
	/* A span leaves out its start, so that those which meet share no sample. */
	filter->from_ns =
		filter->from_percent
			? first + (uint64_t)((last - first) * filter->from_percent / 100) + 1
			: 0;
	filter->to_ns = filter->to_percent < 100
				? first + (uint64_t)((last - first) * filter->to_percent / 100)
				: UINT64_MAX;
	filter->by_percent = false;
	return !count;
}

bool filter_tests_samples(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->cpus || filter->comms || filter->by_time ||
	       filter->weighs_all;
}

bool filter_passes_sample(const struct filter *filter, const struct sample *sample)
{
	if (filter->by_time && (sample->time < filter->from_ns || sample->time > filter->to_ns))
		return false;
	return allows(filter->pids, GINT_TO_POINTER(sample->pid)) &&
	       allows(filter->tids, GINT_TO_POINTER(sample->tid)) &&
	       allows(filter->cpus, GINT_TO_POINTER(sample->cpu));
}

bool filter_passes_frame(const struct filter *filter, const struct frame *frame)
{
	return !(frame->kernel ? filter->hides_kernel : filter->hides_user) &&
	       allows(filter->symbols, frame->symbol) &&
	       (allows(filter->dsos, frame->dso_name) ||
		(frame->dso && allows(filter->dsos, g_intern_string(dso_path(frame->dso)))));
}

bool filter_passes_trace(const struct filter *filter, const struct trace *trace)
{
	for (unsigned int i = trace->first; filter->by_callers && i < trace->depth; i++) {
		if (!trace->frames[i]->inlined && filter_passes_frame(filter, trace->frames[i]))
			return true;
	}
	return filter_passes_frame(filter, trace->charged);
}

GHashTable *id_set(const GArray *ids)
{
	GHashTable *set = ids ? g_hash_table_new(NULL, NULL) : NULL;

	for (unsigned int i = 0; ids && i < ids->len; i++)
		g_hash_table_add(set, GINT_TO_POINTER(g_array_index(ids, int, i)));
	return set;
}
