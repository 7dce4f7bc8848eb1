#include "profiler/record/events.h"

#include <criterion/criterion.h>
#include <unistd.h>

static GPtrArray *plan(const char *event, GPtrArray *notes)
{
	g_auto(RecordOptions) options;
	g_auto(Target) target = { 0 };
	struct tracefs *tracefs = NULL;

	record_options_init(&options);
	record_options_add_event(&options, event, NULL);
	options.call_graph = CALL_GRAPH_FP;
	cr_assert(target_check(&target, NULL));
	return events_plan(&options, &target, &tracefs, notes, NULL);
}

Test(record_events, clock_claims_no_shorter_period_than_it_can_keep)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) clock = plan("cpu-clock/period=1000/u", notes);
	g_autoptr(GPtrArray) faults = plan("faults/period=1000/u", notes);

	cr_assert_eq(((struct event_spec *)clock->pdata[0])->attr.sample_period, 10000);
	cr_assert_eq(((struct event_spec *)faults->pdata[0])->attr.sample_period, 1000);
	cr_assert(strstr(notes->pdata[0], "10000 ns"));
}

Test(record_events, default_rings_lock_at_most_a_gibibyte)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) specs = plan("faults/period=1/u", notes);

	for (uint64_t cpus = 1; cpus <= 2048; cpus++)
		cr_assert_leq(cpus * events_ring_pages(specs, cpus) * sysconf(_SC_PAGESIZE),
			      1 << 30);
}
