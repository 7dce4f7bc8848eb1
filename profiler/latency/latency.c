#include "profiler/latency/latency.h"

static void row_clear(void *pointer)
{
	struct latency_row *row = pointer;

	g_free(row->key);
	g_free(row->stages);
}

static void stage_clear(void *pointer)
{
	g_free(((struct latency_stage *)pointer)->name);
}

static void instance_clear(void *pointer)
{
	struct latency_instance *instance = pointer;

	g_free(instance->key);
	g_ptr_array_unref(instance->stack);
}

static void owner_clear(void *pointer)
{
	g_ptr_array_unref(((struct latency_owner *)pointer)->stack);
}

const char *owner_state_name(enum owner_state state)
{
	static const char *const names[OWNER_STATES] = {
		[OWNER_UNKNOWN] = "unknown", [OWNER_READERS] = "readers",
		[OWNER_RUNNING] = "running", [OWNER_PREEMPTED] = "preempted",
		[OWNER_ASLEEP] = "asleep",
	};

	return names[state];
}

static GArray *array_of(size_t size, GDestroyNotify clear)
{
	GArray *array = g_array_new(false, false, size);

	g_array_set_clear_func(array, clear);
	return array;
}

struct latency *latency_create(GArray *histogram)
{
	struct latency *latency = g_new(struct latency, 1);

	*latency = (struct latency){
		.complete = true,
		.rows = array_of(sizeof(struct latency_row), row_clear),
		.stages = array_of(sizeof(struct latency_stage), stage_clear),
		.histogram = histogram,
		.worst = array_of(sizeof(struct latency_instance), instance_clear),
		.owners = array_of(sizeof(struct latency_owner), owner_clear),
		.points = array_of(sizeof(struct latency_point), NULL),
		.remarks = g_ptr_array_new_with_free_func(g_free),
	};
	return latency;
}

void latency_destroy(struct latency *latency)
{
	if (!latency)
		return;
	g_free(latency->rule);
	g_free(latency->about);
	g_free(latency->by);
	g_array_unref(latency->rows);
	g_array_unref(latency->stages);
	g_array_unref(latency->histogram);
	g_array_unref(latency->worst);
	g_array_unref(latency->owners);
	g_array_unref(latency->points);
	g_clear_pointer(&latency->flame, flame_destroy);
	g_ptr_array_unref(latency->remarks);
	g_free(latency);
}

static uint64_t figure(const struct latency_stats *stats, enum latency_order order)
{
	const uint64_t figures[] = {
		[LATENCY_TOTAL] = stats->total_ns, [LATENCY_COUNT] = stats->count,
		[LATENCY_P50] = stats->p50_ns,	   [LATENCY_P99] = stats->p99_ns,
		[LATENCY_MAX] = stats->max_ns,	   [LATENCY_KEY] = 0,
	};

	return figures[order];
}

static int compare_rows(const void *a, const void *b, void *order)
{
	const struct latency_row *x = a, *y = b;
	uint64_t left = figure(&x->stats, *(enum latency_order *)order);
	uint64_t right = figure(&y->stats, *(enum latency_order *)order);

	if (left != right)
		return left > right ? -1 : 1;
	return strverscmp(x->key, y->key);
}

void latency_sort(struct latency *latency, enum latency_order order)
{
	g_array_sort_with_data(latency->rows, compare_rows, &order);
}
