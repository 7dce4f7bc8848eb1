#include "profiler/latency/html.h"

#include "profiler/latency/print.h"

#define STACK_FRAMES_MAX 128
#define ROWS_PER_STACK 10 /* the room that a row with a stack takes */

static struct json_object *describe_stats(const char *key, const struct latency_stats *stats)
{
	return HTML_OBJECT(
		{ "key", html_text(key) }, { "count", html_number(stats->count) },
		{ "total", html_number(stats->total_ns) }, { "p50", html_number(stats->p50_ns) },
		{ "p99", html_number(stats->p99_ns) }, { "max", html_number(stats->max_ns) });
}

static struct json_object *describe_rows(const GArray *rows, unsigned int limit)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < MIN(rows->len, limit); i++) {
		const struct latency_row *row = &g_array_index(rows, struct latency_row, i);

		json_object_array_add(array, describe_stats(row->key, &row->stats));
	}
	return html_table(array, rows->len);
}

static struct json_object *describe_stages(const GArray *stages)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < stages->len; i++) {
		const struct latency_stage *stage = &g_array_index(stages, struct latency_stage, i);

		if (stage->stats.count)
			json_object_array_add(array, describe_stats(stage->name, &stage->stats));
	}
	return array;
}

static struct json_object *describe_bins(const GArray *bins)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < bins->len; i++) {
		struct latency_bin bin = g_array_index(bins, struct latency_bin, i);

		json_object_array_add(array, HTML_NUMBERS(bin.from_ns, bin.to_ns, bin.count));
	}
	return array;
}

static struct json_object *describe_stack(const GPtrArray *stack)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < MIN(stack->len, STACK_FRAMES_MAX); i++)
		json_object_array_add(array, html_text(stack->pdata[i]));
	return html_table(array, stack->len);
}

static struct json_object *describe_task(const char *comm, int32_t tid)
{
	g_autofree char *task =
		tid == NO_TASK ? g_strdup(comm) : g_strdup_printf("%s %d", comm, tid);

	return html_text(task);
}

/* The range is text, since JavaScript's numbers cannot hold every nanosecond of a long uptime. */
static struct json_object *describe_wait(const struct latency_instance *wait, uint64_t start_ns)
{
	g_autofree char *range = latency_time_range(wait, &(struct latency_origin){ 0 });

	return HTML_OBJECT({ "time", html_number(wait->time_ns - MIN(start_ns, wait->time_ns)) },
			   { "ns", html_number(wait->duration_ns) }, { "range", html_text(range) },
			   { "task", describe_task(wait->comm, wait->tid) },
			   { "cpu", wait->cpu == NO_CPU ? NULL : html_number(wait->cpu) });
}

static struct json_object *describe_points(const GArray *points, uint64_t start_ns)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < points->len; i++) {
		const struct latency_point *point = &g_array_index(points, struct latency_point, i);
		struct latency_instance wait = {
			.time_ns = point->time_ns,
			.duration_ns = point->duration_ns,
			.comm = point->comm,
			.tid = point->tid,
			.cpu = point->cpu,
		};

		json_object_array_add(array, describe_wait(&wait, start_ns));
	}
	return array;
}

static struct json_object *describe_longest(const GArray *worst, uint64_t start_ns,
					    unsigned int limit)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < MIN(worst->len, limit); i++) {
		const struct latency_instance *wait =
			&g_array_index(worst, struct latency_instance, i);
		struct json_object *object = describe_wait(wait, start_ns);

		json_object_object_add(object, "key", html_text(wait->key));
		json_object_object_add(object, "lock", html_text(wait->lockname));
		json_object_object_add(object, "stack", describe_stack(wait->stack));
		json_object_array_add(array, object);
	}
	return array;
}

static struct json_object *describe_owners(const GArray *owners, unsigned int limit)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < MIN(owners->len, limit); i++) {
		const struct latency_owner *owner = &g_array_index(owners, struct latency_owner, i);

		json_object_array_add(
			array, HTML_OBJECT({ "lock", html_text(owner->lockname) },
					   { "task", describe_task(owner->comm, owner->tid) },
					   { "state", html_text(owner_state_name(owner->state)) },
					   { "count", html_number(owner->count) },
					   { "total", html_number(owner->total_ns) },
					   { "max", html_number(owner->max_ns) },
					   { "stack", describe_stack(owner->stack) }));
	}
	return html_table(array, owners->len);
}

struct json_object *latency_html(const struct latency *latency, const char *path, uint64_t start_ns,
				 unsigned int rows, unsigned int frames)
{
	g_autofree char *command = latency_script_command(&(struct latency_origin){ path });
	struct json_object *remarks = json_object_new_array();
	unsigned int stacks = rows / ROWS_PER_STACK;

	html_add_sentences(remarks, latency->remarks);
	return HTML_OBJECT({ "rule", html_text(latency->rule) },
			   { "about", html_text(latency->about) }, { "by", html_text(latency->by) },
			   { "all", describe_stats(NULL, &latency->all) },
			   { "groups", describe_rows(latency->rows, rows) },
			   { "stages", describe_stages(latency->stages) },
			   { "bins", describe_bins(latency->histogram) },
			   { "points", describe_points(latency->points, start_ns) },
			   { "longest", describe_longest(latency->worst, start_ns, stacks) },
			   { "owners", describe_owners(latency->owners, stacks) },
			   { "flame", latency->flame ? html_flame(latency->flame, frames) : NULL },
			   { "command", html_text(command) }, { "remarks", remarks },
			   { "aggregated", json_object_new_boolean(latency->aggregated) },
			   { "percentileError", html_number(latency->percentile_error) },
			   { "lost", html_number(latency->lost) },
			   { "dropped", html_number(latency->dropped) },
			   { "unmatchedStarts", html_number(latency->unmatched_starts) },
			   { "unmatchedEnds", html_number(latency->unmatched_ends) });
}
