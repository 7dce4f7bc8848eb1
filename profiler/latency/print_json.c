#include "profiler/latency/print.h"

static void add_number(struct json_object *object, const char *name, uint64_t value)
{
	json_object_object_add(object, name, json_object_new_uint64(value));
}

/* Null for an id that is not known. */
static void add_id(struct json_object *object, const char *name, int32_t id)
{
	json_object_object_add(object, name, id < 0 ? NULL : json_object_new_int(id));
}

static void add_text(struct json_object *object, const char *name, const char *text)
{
	json_object_object_add(object, name, json_text(text));
}

static struct json_object *add_array(struct json_object *object, const char *name)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, name, array);
	return array;
}

static struct json_object *append_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

static void add_texts(struct json_object *object, const char *name, char *const *texts,
		      unsigned int count)
{
	struct json_object *array = add_array(object, name);

	for (unsigned int i = 0; i < count; i++)
		json_object_array_add(array, json_text(texts[i]));
}

static void add_stats(struct json_object *object, const char *count_name,
		      const struct latency_stats *stats)
{
	add_number(object, count_name, stats->count);
	add_number(object, "total_ns", stats->total_ns);
	add_number(object, "min_ns", stats->min_ns);
	add_number(object, "p50_ns", stats->p50_ns);
	add_number(object, "p99_ns", stats->p99_ns);
	add_number(object, "max_ns", stats->max_ns);
}

/* Those of one row, or with NULL of all. */
static void add_stages(struct json_object *parent, const GArray *stages,
		       const struct latency_stats *of_row)
{
	struct json_object *array = stages->len ? add_array(parent, "stages") : NULL;

	for (unsigned int i = 0; i < stages->len; i++) {
		const struct latency_stage *stage = &g_array_index(stages, struct latency_stage, i);
		struct json_object *object = append_object(array);

		add_text(object, "name", stage->name);
		add_stats(object, "count", of_row ? &of_row[i] : &stage->stats);
	}
}

static void add_rows(struct json_object *array, const struct latency_view *view)
{
	for (unsigned int i = 0; i < latency_view_rows(view); i++) {
		const struct latency_row *row =
			&g_array_index(view->latency->rows, struct latency_row, i);
		struct json_object *object = append_object(array);

		add_text(object, "key", row->key);
		if (row->dso)
			add_text(object, "dso", row->dso);
		add_stats(object, "count", &row->stats);
		add_stages(object, view->latency->stages, row->stages);
	}
}

static void add_histogram(struct json_object *array, const GArray *bins)
{
	for (unsigned int i = 0; i < bins->len; i++) {
		const struct latency_bin *bin = &g_array_index(bins, struct latency_bin, i);
		struct json_object *object = append_object(array);

		add_number(object, "from_ns", bin->from_ns);
		add_number(object, "to_ns", bin->to_ns);
		add_number(object, "count", bin->count);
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
		struct json_object *object = append_object(array);

		add_text(object, "key", instance->key);
		add_number(object, "duration_ns", instance->duration_ns);
		add_number(object, "time_ns", instance->time_ns);
		add_number(object, "input", instance->input + 1);
		add_text(object, "comm", instance->comm);
		add_id(object, "pid", instance->pid);
		add_id(object, "tid", instance->tid);
		add_id(object, "cpu", instance->cpu);
		add_texts(object, "stack", (char **)instance->stack->pdata, instance->stack->len);
		add_text(object, "time_range", range);
		add_texts(object, "commands", commands, g_strv_length(commands));
	}
}

void latency_print_json(const struct latency_view *view, FILE *out)
{
	const struct latency *latency = view->latency;
	struct json_object *top = json_object_new_object();

	add_number(top, "schema", 1);
	add_text(top, "rule", latency->rule);
	add_text(top, "by", latency->by);
	add_stats(top, "pairs", &latency->all);
	add_number(top, "unmatched_starts", latency->unmatched_starts);
	add_number(top, "unmatched_ends", latency->unmatched_ends);
	add_number(top, "lost", latency->lost);
	add_number(top, "spanned_loss", latency->spanned_loss);
	add_number(top, "dropped", latency->dropped);
	json_object_object_add(top, "complete", json_object_new_boolean(latency->complete));
	json_object_object_add(top, "aggregated", json_object_new_boolean(latency->aggregated));
	json_object_object_add(top, "percentile_error",
			       json_object_new_double(latency->percentile_error));
	add_rows(add_array(top, "rows"), view);
	add_stages(top, latency->stages, NULL);
	add_histogram(add_array(top, "histogram"), latency->histogram);
	add_worst(add_array(top, "worst"), view);
	add_texts(top, "notes", (char **)latency->remarks->pdata, latency->remarks->len);
	json_print(out, top);
}
