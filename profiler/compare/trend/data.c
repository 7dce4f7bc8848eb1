/* The trend as JSON and CSV. */
#include <math.h>

#include "profiler/compare/print_data.h"
#include "profiler/compare/trend/trend.h"

static struct json_object *change_json(const struct study *trend, const struct comparison *test,
				       unsigned int from, unsigned int to)
{
	struct json_object *object = json_object_new_object();

	json_put_text(object, "from", trend->sets[from]->name);
	json_put_text(object, "to", trend->sets[to]->name);
	json_put_text(object, "verdict", verdict_name(test->verdict));
	json_put_real(object, "ratio", test->ratio.value);
	json_put_real(object, "ratio_low", test->ratio.low);
	json_put_real(object, "ratio_high", test->ratio.high);
	json_put_real(object, "p_value", test->p_value);
	return object;
}

static void put_moves(struct json_object *object, const struct study *trend,
		      const struct study_row *row)
{
	struct json_object *moves = json_put_array(object, "moves");

	for (unsigned int s = 1; s < trend->count; s++) {
		const struct cell *cell = &row->cells[s];

		if (!cell_moved(cell))
			continue;

		struct json_object *move = json_append_object(moves);

		json_put_text(move, "from", trend->sets[s - 1]->name);
		json_put_text(move, "to", trend->sets[s]->name);
		json_put_text(move, cell->moved_from ? "moved_from" : "moved_to",
			      row_short_name(cell->moved_from ?: cell->moved_to));
	}
}

static struct json_object *row_json(const struct study *trend, const struct study_row *row)
{
	if (!row)
		return NULL;

	struct json_object *object = json_object_new_object();

	json_put_row_name(object, trend, row);
	if (!row->name)
		json_put_text(object, "unit", unit_name(trend, row));

	struct json_object *values = json_put_array(object, "values");
	struct json_object *low = json_put_array(object, "low");
	struct json_object *high = json_put_array(object, "high");
	struct json_object *steps = json_put_array(object, "steps");

	for (unsigned int s = 0; s < trend->count; s++) {
		const struct estimate *mean = &row->test.sets[s].mean;

		json_object_array_add(values, json_real(mean->value));
		json_object_array_add(low, json_real(mean->low));
		json_object_array_add(high, json_real(mean->high));
		if (s && comparison_is_confirmed(&row->steps[s - 1]))
			json_object_array_add(steps,
					      change_json(trend, &row->steps[s - 1], s - 1, s));
	}
	json_put(object, "drift",
		 row_drifts(row) ? change_json(trend, &row->test, 0, trend->count - 1) : NULL);
	if (row->name)
		put_moves(object, trend, row);
	return object;
}

static struct json_object *scaling_json(const struct study *trend)
{
	struct scaling scaling = trend_scaling(trend);

	if (scaling.kind == SCALING_NONE)
		return NULL;

	g_autoptr(GPtrArray) rows = trend_growing_rows(trend);
	struct json_object *object = json_object_new_object();

	json_put_text(object, "stops_at",
		      scaling.kind == SCALING_STOPS ? trend->sets[scaling.stop]->name : NULL);
	json_put_flag(object, "clear", scaling.kind != SCALING_UNCLEAR);
	json_put_text(object, "peak", trend->sets[scaling.peak]->name);

	struct json_object *growing = json_put_array(object, "growing");

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct study_row *row = rows->pdata[i];
		struct json_object *item = json_append_object(growing);

		json_put_row_name(item, trend, row);
		json_put_real(item, "change", row->test.difference.value);
	}
	return object;
}

struct json_object *trend_json(const struct study *trend)
{
	struct json_object *object = json_object_new_object(), *array;
	g_autoptr(GPtrArray) lines = trend_lines(trend);

	json_put_method(object, trend);
	json_put_text(object, "by", trend->label);
	array = json_put_array(object, "sets");
	for (unsigned int s = 0; s < trend->count; s++) {
		struct json_object *set = json_of_set(trend->sets[s]);

		/* A diff's side has a bare number here. */
		if (trend->throughput)
			json_put_measurement(set, "throughput", trend->throughput, s);
		else
			json_put(set, "throughput", NULL);
		json_object_array_add(array, set);
	}
	json_put(object, "throughput", row_json(trend, trend->throughput));
	json_put(object, "cpu_time", row_json(trend, trend->cpu_time));
	json_put(object, "scaling", scaling_json(trend));
	json_put(object, "total", row_json(trend, trend->total));
	array = json_put_array(object, "rows");
	for (unsigned int i = 0; i < lines->len; i++) {
		if (((const struct study_row *)lines->pdata[i])->name)
			json_object_array_add(array, row_json(trend, lines->pdata[i]));
	}
	return object;
}

static void add_csv_line(struct table *table, const struct study *trend,
			 const struct study_row *row, unsigned int s)
{
	const struct estimate *mean = &row->test.sets[s].mean;

	csv_name_cells(table, trend, row);
	table_cell(table, trend->sets[s]->name);
	csv_number(table, trend->sets[s]->runs->len);
	table_cell(table, unit_name(trend, row));
	csv_number(table, mean->value);
	csv_number(table, mean->low);
	csv_number(table, mean->high);
	table_cell(table, s ? verdict_name(row->steps[s - 1].verdict) : "");
	csv_number(table, s ? row->steps[s - 1].ratio.value : NAN);
	table_cell(table, row_drifts(row) ? verdict_name(row->test.verdict) : "");
}

void trend_print_csv(const struct study *trend, FILE *out)
{
	g_autoptr(GPtrArray) lines = trend_lines(trend);
	g_autoptr(Table) table = table_create();

	csv_name_columns(table, trend);
	table_column(table, "set", 0);
	table_column(table, "runs", COLUMN_NUMBER);
	table_column(table, "unit", 0);
	table_column(table, "value", COLUMN_NUMBER);
	table_column(table, "low", COLUMN_NUMBER);
	table_column(table, "high", COLUMN_NUMBER);
	table_column(table, "step", 0);
	table_column(table, "step_ratio", COLUMN_NUMBER);
	table_column(table, "drift", 0);
	for (unsigned int i = 0; i < lines->len; i++) {
		for (unsigned int s = 0; s < trend->count; s++)
			add_csv_line(table, trend, lines->pdata[i], s);
	}
	table_print_csv(table, out);
}
