#include "profiler/capture/names/vendor_events.h"

#include <glib.h>
#include <perfmon/pfmlib_perf_event.h>

/* libpfm4 also has a PMU for the kernel's generic events and tracepoints, and those of the uncore.
 */
static bool is_of_core(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
	return pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
	       info->type == PFM_PMU_TYPE_CORE;
}

static bool event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return pfm_get_event_info(index, PFM_OS_PERF_EVENT, info) == PFM_SUCCESS;
}

bool vendor_event_find(const char *name, struct perf_event_attr *attr, const char **reason_ret)
{
	struct perf_event_attr found = { .size = sizeof(found) };
	pfm_perf_encode_arg_t encoding = { .attr = &found, .size = sizeof(encoding) };
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	*reason_ret = NULL;
	if (pfm_initialize() != PFM_SUCCESS)
		return false;

	int status =
		pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);

	if (status != PFM_SUCCESS && status != PFM_ERR_NOTFOUND && status != PFM_ERR_INVAL)
		*reason_ret = pfm_strerror(status);
	if (status != PFM_SUCCESS || !event_info(encoding.idx, &event) ||
	    !is_of_core(event.pmu, &pmu))
		return false;
	attr->type = found.type;
	attr->config = found.config;
	attr->config1 = found.config1;
	attr->config2 = found.config2;
	return true;
}

static void list_event(const pfm_event_info_t *event,
		       void (*visit)(void *context, const char *name), void *context)
{
	g_autofree char *base = g_ascii_strdown(event->name, -1);
	bool has_masks = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		g_autofree char *lower = g_ascii_strdown(mask.name, -1);
		g_autofree char *name = g_strconcat(base, ".", lower, NULL);

		visit(context, name);
		has_masks = true;
	}
	if (!has_masks)
		visit(context, base);
}

void vendor_events_list(void (*visit)(void *context, const char *name), void *context)
{
	pfm_event_info_t event;
	pfm_pmu_info_t info;
	pfm_pmu_t pmu;

	if (pfm_initialize() != PFM_SUCCESS)
		return;
	pfm_for_all_pmus(pmu)
	{
		if (!is_of_core(pmu, &info))
			continue;
		for (int i = info.first_event; i != -1; i = pfm_get_event_next(i)) {
			if (event_info(i, &event))
				list_event(&event, visit, context);
		}
	}
}
