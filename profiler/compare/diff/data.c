/* The diff as JSON and CSV. A row's flat fields are one table, so that the two agree. */
#include <math.h>

#include "profiler/compare/diff/print.h"
#include "profiler/compare/diff/rename.h"
#include "profiler/compare/print_data.h"

#define FLAT_FIELDS 14

struct field {
	const char *name;
	double value; /* NAN if it has none */
};

struct fields {
	struct field at[FLAT_FIELDS];
};

static const char *presence_name(const struct study_row *row)
{
	return !row->cells[BASE].amount == !row->cells[NEW].amount ? "both"
	       : row->cells[NEW].amount				   ? "new"
								   : "gone";
}

static struct fields flat_fields(const struct study_row *row)
{
	const struct comparison *test = &row->test;
	double base = test->sets[BASE].mean.value, new = test->sets[NEW].mean.value;

	return (struct fields){ {
		{ "base_share", row->cells[BASE].share },
		{ "new_share", row->cells[NEW].share },
		{ "base_period", row->cells[BASE].amount },
		{ "new_period", row->cells[NEW].amount },
		{ "base_value", base },
		{ "new_value", new },
		{ "change", test->difference.value },
		{ "change_low", test->difference.low },
		{ "change_high", test->difference.high },
		{ "ratio", base ? new / base : NAN },
		{ "p_value", test->p_value },
		{ "detectable_ratio", test->detectable },
		{ "runs_needed", test->runs_needed },
	} };
}

static void put_cause(struct json_object *row, const struct cause *cause)
{
	static const char *const culprits[] = {
		[CULPRIT_HOLDER] = "holder", [CULPRIT_WAITERS] = "waiters"
	};
	struct json_object *object = json_put_object(row, "cause");

	json_put_text(object, "lockname", cause->lockname);
	json_put_text(object, "changed", culprits[cause->culprit]);
	json_put_text(object, "symbol", cause->symbol);
	json_put_text(object, "new_waiter", cause->new_waiter);
	json_put_real(object, "held_ratio", cause->held_ratio);
}

static struct json_object *row_json(const struct study *diff, const struct study_row *row)
{
	struct json_object *object = json_object_new_object();
	const struct cell *cell = &row->cells[NEW];
	struct fields fields = flat_fields(row);

	json_put_row_name(object, diff, row);
	json_put_text(object, "verdict", verdict_name(row->test.verdict));
	json_put_text(object, "presence", presence_name(row));
	for (const struct field *field = fields.at; field->name; field++)
		json_put_real(object, field->name, field->value);
	for (int s = 0; s < SIDES; s++)
		json_put_measurement(object, side_names[s], row, s);
	json_put_estimate(object, "difference", &row->test.difference);
	if (cell->moved_from)
		json_put_text(object, "moved_from", row_short_name(cell->moved_from));
	if (cell->moved_to)
		json_put_text(object, "moved_to", row_short_name(cell->moved_to));
	if (row->cause.lockname)
		put_cause(object, &row->cause);
	return object;
}

static struct json_object *whole_run_json(const struct study *diff, const struct study_row *row)
{
	if (!row)
		return NULL;

	struct json_object *object = json_object_new_object();

	json_put_text(object, "verdict", verdict_name(row->test.verdict));
	json_put_text(object, "unit", unit_name(diff, row));
	json_put_real(object, "ratio", row->test.ratio.value);
	json_put_real(object, "ratio_low", row->test.ratio.low);
	json_put_real(object, "ratio_high", row->test.ratio.high);
	json_put_real(object, "p_value", row->test.p_value);
	json_put_real(object, "detectable_ratio", row->test.detectable);
	json_put_real(object, "runs_needed", row->test.runs_needed);
	for (int s = 0; s < SIDES; s++)
		json_put_measurement(object, side_names[s], row, s);
	json_put_estimate(object, "difference", &row->test.difference);
	return object;
}

static struct json_object *rename_json(const struct rename *rename)
{
	const char *from = rename_subject(rename->from), *to = rename_subject(rename->to);
	struct json_object *object = json_object_new_object();
	g_autofree char *alias = g_strconcat(from, "=", to, NULL);

	json_put_text(object, "from", from);
	json_put_text(object, "to", to);
	json_put_text(object, "likelihood", "likely");
	json_put_text(object, "evidence", rename->evidence == EVIDENCE_LOCK ? "lock" : "chains");
	json_put_text(object, "alias", alias);
	return object;
}

static void put_rows(struct json_object *object, const struct study *diff, const GPtrArray *rows)
{
	struct json_object *array = json_put_array(object, "rows");

	for (unsigned int i = 0; i < rows->len; i++) {
		if (diff_shows(diff, rows->pdata[i]))
			json_object_array_add(array, row_json(diff, rows->pdata[i]));
	}
}

struct json_object *diff_json(const struct study *diff)
{
	struct json_object *object = json_object_new_object(), *array;
	g_autoptr(GArray) renames = renames_find(diff);

	json_put_method(object, diff);
	for (int s = 0; s < SIDES; s++)
		json_put(object, side_names[s], json_of_set(diff->sets[s]));
	json_put(object, "throughput", whole_run_json(diff, diff->throughput));
	json_put(object, "cpu_time", whole_run_json(diff, diff->cpu_time));

	array = json_put_array(object, "renames");
	for (unsigned int i = 0; i < renames->len; i++)
		json_object_array_add(array,
				      rename_json(&g_array_index(renames, struct rename, i)));

	json_put(object, "total", row_json(diff, diff->total));
	put_rows(object, diff, diff->rows);
	array = json_put_array(object, "classes");
	for (unsigned int i = 0; i < diff->class_count; i++) {
		struct json_object *class = row_json(diff, diff->classes[i].total);

		json_put_text(class, "class", diff->classes[i].class_name);
		put_rows(class, diff, diff->classes[i].rows);
		json_object_array_add(array, class);
	}
	return object;
}

static void add_csv_row(struct table *table, const struct study *diff, const struct study_row *row,
			const char *class_name)
{
	struct fields fields = flat_fields(row);

	csv_name_cells(table, diff, row);
	table_cell(table, verdict_name(row->test.verdict));
	table_cell(table, presence_name(row));
	for (const struct field *field = fields.at; field->name; field++)
		csv_number(table, field->value);
	table_cell(table, row_short_name(row->cells[NEW].moved_from) ?: "");
	table_cell(table, row_short_name(row->cells[NEW].moved_to) ?: "");
	table_cell(table, class_name ?: "");
}

void diff_print_csv(const struct study *diff, FILE *out)
{
	g_autoptr(Table) table = table_create();
	struct fields fields = flat_fields(diff->total);

	csv_name_columns(table, diff);
	table_column(table, "verdict", 0);
	table_column(table, "presence", 0);
	for (const struct field *field = fields.at; field->name; field++)
		table_column(table, field->name, COLUMN_NUMBER);
	table_column(table, "moved_from", 0);
	table_column(table, "moved_to", 0);
	table_column(table, "class", 0);

	for (unsigned int g = 0; g < diff_group_count(diff); g++) {
		struct row_group group = diff_group(diff, g);

		if (!diff_shows_group(&group))
			continue;
		add_csv_row(table, diff, group.total, group.class_name);
		for (unsigned int i = 0; i < group.rows->len; i++) {
			if (diff_shows(diff, group.rows->pdata[i]))
				add_csv_row(table, diff, group.rows->pdata[i], group.class_name);
		}
	}
	table_print_csv(table, out);
}
