#include "profiler/latency/print.h"
#include "profiler/output/json.h"

/* Null for an id that is not known. */
static void add_id(struct json_object *object, const char *name, int32_t id)
{
	json_put(object, name, id < 0 ? NULL : json_object_new_int(id));
}

static void add_stats(struct json_object *object, const char *count_name,
		      const struct latency_stats *stats)
{
	json_put_count(object, count_name, stats->count);
	json_put_count(object, "total_ns", stats->total_ns);
	json_put_count(object, "min_ns", stats->min_ns);
	json_put_count(object, "p50_ns", stats->p50_ns);
	json_put_count(object, "p99_ns", stats->p99_ns);
	json_put_count(object, "max_ns", stats->max_ns);
}

/* Those of one row, or with NULL of all. */
static void add_stages(struct json_object *parent, const GArray *stages,
		       const struct latency_stats *of_row)
{
	struct json_object *array = stages->len ? json_put_array(parent, "stages") : NULL;

	for (unsigned int i = 0; i < stages->len; i++) {
		const struct latency_stage *stage = &g_array_index(stages, struct latency_stage, i);
		struct json_object *object = json_append_object(array);

		json_put_text(object, "name", stage->name);
		add_stats(object, "count", of_row ? &of_row[i] : &stage->stats);
	}
}

static void add_rows(struct json_object *array, const struct latency_view *view)
{
	for (unsigned int i = 0; i < latency_view_rows(view); i++) {
		const struct latency_row *row =
			&g_array_index(view->latency->rows, struct latency_row, i);
		struct json_object *object = json_append_object(array);

		json_put_text(object, "key", row->key);
		if (row->dso)
			json_put_text(object, "dso", row->dso);
		if (row->lockname)
			json_put_text(object, "lockname", row->lockname);
		add_stats(object, "count", &row->stats);
		add_stages(object, view->latency->stages, row->stages);
	}
}

static void add_owners(struct json_object *array, const struct latency_view *view)
{
	const GArray *owners = view->latency->owners;

	for (unsigned int i = 0; i < MIN(owners->len, view->rows ?: UINT_MAX); i++) {
		const struct latency_owner *owner = &g_array_index(owners, struct latency_owner, i);
		struct json_object *object = json_append_object(array);

		json_put_text(object, "lockname", owner->lockname);
		json_put_text(object, "state", owner_state_name(owner->state));
		json_put(object, "comm", owner->comm ? json_text(owner->comm) : NULL);
		add_id(object, "pid", owner->pid);
		add_id(object, "tid", owner->tid);
		json_put_count(object, "count", owner->count);
		json_put_count(object, "total_ns", owner->total_ns);
		json_put_count(object, "max_ns", owner->max_ns);
		json_put_texts(object, "stack", owner->stack);
	}
}

static void add_histogram(struct json_object *array, const GArray *bins)
{
	for (unsigned int i = 0; i < bins->len; i++) {
		const struct latency_bin *bin = &g_array_index(bins, struct latency_bin, i);
		struct json_object *object = json_append_object(array);

		json_put_count(object, "from_ns", bin->from_ns);
		json_put_count(object, "to_ns", bin->to_ns);
		json_put_count(object, "count", bin->count);
	}
}

static void add_worst(struct json_object *array, const struct latency_view *view)
{
	for (unsigned int i = 0; i < view->latency->worst->len; i++) {
		const struct latency_instance *instance =
			&g_array_index(view->latency->worst, struct latency_instance, i);
		g_auto(GStrv) commands = latency_zoom_commands(instance, view->origins);
		g_autofree char *range =
			latency_time_range(instance, &view->origins[instance->input]);
		struct json_object *object = json_append_object(array);

		json_put_text(object, "key", instance->key);
		json_put_count(object, "duration_ns", instance->duration_ns);
		json_put_count(object, "time_ns", instance->time_ns);
		json_put_count(object, "input", instance->input + 1);
		json_put_text(object, "comm", instance->comm);
		add_id(object, "pid", instance->pid);
		add_id(object, "tid", instance->tid);
		add_id(object, "cpu", instance->cpu);
		if (instance->lockname)
			json_put_text(object, "lockname", instance->lockname);
		json_put_texts(object, "stack", instance->stack);
		json_put_text(object, "time_range", range);

		struct json_object *lines = json_put_array(object, "commands");

		for (char **command = commands; *command; command++)
			json_object_array_add(lines, json_text(*command));
	}
}

void latency_print_json(const struct latency_view *view, FILE *out)
{
	const struct latency *latency = view->latency;
	struct json_object *top = json_object_new_object();

	json_put_count(top, "schema", 1);
	json_put_text(top, "rule", latency->rule);
	json_put_text(top, "by", latency->by);
	add_stats(top, "pairs", &latency->all);
	json_put_count(top, "unmatched_starts", latency->unmatched_starts);
	json_put_count(top, "unmatched_ends", latency->unmatched_ends);
	json_put_count(top, "lost", latency->lost);
	json_put_count(top, "spanned_loss", latency->spanned_loss);
	json_put_count(top, "dropped", latency->dropped);
	json_put_flag(top, "complete", latency->complete);
	json_put_flag(top, "aggregated", latency->aggregated);
	json_put(top, "percentile_error", json_object_new_double(latency->percentile_error));
	add_rows(json_put_array(top, "rows"), view);
	add_stages(top, latency->stages, NULL);
	add_histogram(json_put_array(top, "histogram"), latency->histogram);
	add_worst(json_put_array(top, "worst"), view);
	if (latency->owners->len)
		add_owners(json_put_array(top, "owners"), view);
	json_put_texts(top, "notes", latency->remarks);
	json_print(out, top);
}
