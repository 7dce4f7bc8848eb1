#include "profiler/model/filter.h"

static bool allows(GHashTable *set, gconstpointer member)
{
	return !set || g_hash_table_contains(set, member);
}

bool filter_tests_samples(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->cpus || filter->comms || filter->by_time;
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
	return allows(filter->symbols, frame->symbol) &&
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
