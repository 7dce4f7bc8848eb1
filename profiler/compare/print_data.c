#include "profiler/compare/print_data.h"

#include <math.h>

const char *unit_name(const struct study *study, const struct study_row *row)
{
	bool in_ns = study->sets[0]->in_ns;

	if (row == study->throughput)
		return "op/s";
	if (row_normalize(study, row) == NORMALIZE_SHARE)
		return "share";
	if (row_normalize(study, row) == NORMALIZE_TIME)
		return in_ns ? "ns" : "events";
	return in_ns ? "ns/op" : "events/op";
}

const char *row_short_name(const struct study_row *row)
{
	return !row ? NULL : row->name && row->name->symbol ? row->name->symbol : row->label;
}

struct json_object *json_put_estimate(struct json_object *object, const char *name,
				      const struct estimate *estimate)
{
	struct json_object *member = json_put_object(object, name);

	json_put_real(member, "value", estimate->value);
	json_put_real(member, "low", estimate->low);
	json_put_real(member, "high", estimate->high);
	return member;
}

struct json_object *json_put_measurement(struct json_object *object, const char *name,
					 const struct study_row *row, unsigned int index)
{
	struct json_object *member = json_put_estimate(object, name, &row->test.sets[index].mean);
	struct json_object *runs = json_put_array(member, "runs");

	for (unsigned int i = 0; i < row->design->sets[index].runs; i++)
		json_object_array_add(runs, json_real(row_value(row, index, i)));
	return member;
}

void json_put_row_name(struct json_object *object, const struct study *study,
		       const struct study_row *row)
{
	const struct sort_order *sort = &study->options.sort;

	for (unsigned int i = 0; row->name && i < sort->count; i++) {
		const char *value = row_name_value(row->name, sort, i);

		if (sort->keys[i]->numeric)
			json_put_real(object, sort->keys[i]->name, g_ascii_strtod(value, NULL));
		else
			json_put_text(object, sort->keys[i]->name, value);
	}
}

struct json_object *json_of_set(const struct run_set *set)
{
	struct json_object *object = json_object_new_object();

	json_put_text(object, "name", set->name);
	json_put_real(object, "runs", set->runs->len);
	json_put_real(object, "boots", set->design.boots);
	json_put_flag(object, "boots_known", set->boots_known);
	for (int fact = 0; fact < FACTS; fact++)
		json_put_text(object, fact_names[fact],
			      set->facts[fact]
				      ?: fact == FACT_RELEASE ? "unknown"
							      : NULL);
	json_put_real(object, "samples", set->samples);
	json_put_real(object, "period", set->total);
	json_put_real(object, "duration_ns", set->duration_ns);
	json_put_real(object, "work", set->work ?: NAN);
	json_put_real(object, "throughput", set->throughput ?: NAN);
	json_put_real(object, "cut_off", set->cut_off);
	json_put_real(object, "lost", set->lost);
	json_put_real(object, "throttles", set->throttles);

	struct json_object *files = json_put_array(object, "files");

	for (unsigned int i = 0; i < set->runs->len; i++)
		json_object_array_add(files, json_text(set_run(set, i)->path));
	return object;
}

void json_put_method(struct json_object *object, const struct study *study)
{
	json_put_real(object, "schema", 1);
	json_put_text(object, "event", study->event);
	json_put_text(object, "normalize", normalize_names[study->options.normalize]);
	json_put_text(object, "unit", unit_name(study, study->total));
	json_put_flag(object, "lock_parent", study->options.lock_parent);
	json_put_real(object, "boot_noise",
		      design_assumes_boot_noise(study->design) ? study->options.boot_noise : 0);
	json_put_text(object, "unjudged", study->unjudged);
	json_put_texts(object, "warnings", study->warnings);
	json_put_texts(object, "notes", study->notes);
}

void csv_name_columns(struct table *table, const struct study *study)
{
	for (unsigned int i = 0; i < study->options.sort.count; i++)
		table_column(table, study->options.sort.keys[i]->name, 0);
}

void csv_name_cells(struct table *table, const struct study *study, const struct study_row *row)
{
	for (unsigned int i = 0; i < study->options.sort.count; i++)
		table_cell(table, row->name ? row_name_value(row->name, &study->options.sort, i)
				  : i	    ? ""
					    : row->label);
}

void csv_number(struct table *table, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE] = "";

	if (isfinite(value))
		g_ascii_formatd(text, sizeof(text), "%.15g", value);
	table_cell(table, text);
}
