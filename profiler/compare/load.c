#include "profiler/compare/load.h"

#include "profiler/compare/run.h"
#include "profiler/model/loader.h"
#include "profiler/model/runs.h"

struct loading {
	const struct compare_options *options;
	GPtrArray *notes;
};

static void *read_run(const struct load *load, void *data, GError **error)
{
	return run_read(load->path, &load->options, ((struct loading *)data)->options, error);
}

static void take_run(const struct load *load, void *result, void *data)
{
	struct run *run = result;

	for (unsigned int i = 0; i < run->notes->len; i++)
		note_add(((struct loading *)data)->notes, "%s", (const char *)run->notes->pdata[i]);
	g_ptr_array_add(((struct run_set *)load->tag)->runs, run);
}

struct study *study_load(const struct set_input inputs[SIDES],
			 const struct compare_options *options, GPtrArray *notes, GError **error)
{
	g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)set_destroy);
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct load));
	struct loader loader = { read_run, take_run, (GDestroyNotify)run_destroy,
				 &(struct loading){ options, notes } };

	for (int s = 0; s < SIDES; s++) {
		g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

		g_ptr_array_add(sets, set_create(inputs[s].path, side_names[s]));
		if (!runs_list(inputs[s].path, paths, error))
			return NULL;
		loads_add(loads, paths, &inputs[s].reading, sets->pdata[s]);
	}
	if (!loader_run(&loader, loads, error))
		return NULL;

	struct study *diff = study_create(sets, options, error);
	const struct filter *filter = &inputs[BASE].reading.filter;

	if (diff && !diff->rows->len && (filter->symbols || filter->dsos))
		note_add(diff->warnings,
			 "%s matches no row on either side. Check the names in a diff without it.",
			 filter->symbols ? "--symbols" : "--dsos");
	return diff;
}
