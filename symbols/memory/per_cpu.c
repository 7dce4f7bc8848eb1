/*
 * The code that finds a CPU's run queue holds the two addresses that it takes: that of
 * __per_cpu_offset[], and one in "runqueues". A run queue is known by its CPU and its idle task.
 */
#include "symbols/memory/per_cpu.h"

#include "symbols/memory/constants.h"

#define AREA_ALIGN 4096

struct run_queue_layout {
	uint32_t in_area, cpu, idle, comm;
};

static bool is_run_queue(const struct memory_view *view, const struct run_queue_layout *layout,
			 uint64_t address, unsigned int cpu)
{
	uint64_t idle = view_word(view, address, layout->idle);

	return idle && view_number(view, address, layout->cpu, sizeof(int)) == cpu &&
	       !memcmp(&(uint64_t){ view_word(view, idle, layout->comm) }, "swapper/", 8);
}

static void try_pair(const struct memory_view *view, const struct run_queue_layout *layout,
		     uint64_t table, uint64_t inside, GArray *areas)
{
	uint64_t section = (inside - layout->in_area) / AREA_ALIGN * AREA_ALIGN;

	for (unsigned int cpu = 0; cpu < view->cpus; cpu++) {
		uint64_t area = section + view_word(view, table, cpu * sizeof(uint64_t));

		if (is_run_queue(view, layout, area + layout->in_area, cpu))
			g_array_append_val(areas, area);
		else if (!cpu)
			return;
	}
}

/* Until Linux 6.15, x86 linked its per-CPU variables at 0. */
static bool may_be_inside(const struct memory_view *view, const struct run_queue_layout *layout,
			  uint64_t address)
{
	return address - layout->in_area < AREA_ALIGN || constant_is_in_image(view, address);
}

static void try_function(const struct memory_view *view, const struct run_queue_layout *layout,
			 const char *function, GArray *areas)
{
	g_autoptr(GArray) constants = g_array_new(false, false, sizeof(uint64_t));

	constants_in_function(view, function, constants);

	const uint64_t *values = (const void *)constants->data;

	for (unsigned int i = 0; i < constants->len; i++) {
		if (values[i] % sizeof(uint64_t) || !constant_is_in_image(view, values[i]))
			continue;
		for (unsigned int j = 0; j < constants->len && !areas->len; j++) {
			if (may_be_inside(view, layout, values[j]))
				try_pair(view, layout, values[i], values[j], areas);
		}
	}
}

GArray *per_cpu_find_areas(const struct memory_view *view)
{
	static const char *const functions[] = { "nr_iowait_cpu", "idle_cpu", "nr_running" };
	GArray *areas = g_array_new(false, false, sizeof(uint64_t));
	struct run_queue_layout layout = { 0, view_member(view, "rq", "cpu"),
					   view_member(view, "rq", "idle"),
					   view_member(view, "task_struct", "comm") };

	if (!kernel_types_per_cpu(view->types, "runqueues", &layout.in_area))
		return areas;
	for (size_t i = 0; i < G_N_ELEMENTS(functions) && !areas->len; i++)
		try_function(view, &layout, functions[i], areas);
	return areas;
}

uint64_t per_cpu_find_task(const struct memory_view *view, const GArray *areas)
{
	uint32_t in_area;

	if (!areas->len || !kernel_types_per_cpu(view->types, "runqueues", &in_area))
		return 0;
	return view_word(view, g_array_index(areas, uint64_t, 0) + in_area,
			 view_member(view, "rq", "stop"));
}
