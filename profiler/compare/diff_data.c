/* The diff as JSON and CSV. A row's flat fields are one table, so that the two agree. */
#include <math.h>

#include "profiler/compare/diff_print.h"
#include "profiler/compare/rename.h"

#define FLAT_FIELDS 14

struct field {
	const char *name;
	double value; /* NAN if it has none */
};

struct fields {
	struct field at[FLAT_FIELDS];
};

static const char *unit_name(const struct study *diff)
{
	bool in_ns = diff->sets[BASE]->in_ns;

	if (diff->options.normalize == NORMALIZE_SHARE)
		return "share";
	if (diff->options.normalize == NORMALIZE_TIME)
		return in_ns ? "ns" : "events";
	return in_ns ? "ns/op" : "events/op";
}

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

static struct number_text format_exactly(double value)
{
	struct number_text ret = { "" };

	if (isfinite(value))
		g_ascii_formatd(ret.text, sizeof(ret.text), "%.15g", value);
	return ret;
}

static struct json_object *put_estimate(struct json_object *object, const char *name,
					const struct estimate *estimate)
{
	struct json_object *member = json_put_object(object, name);

	json_put_real(member, "value", estimate->value);
	json_put_real(member, "low", estimate->low);
	json_put_real(member, "high", estimate->high);
	return member;
}

static struct json_object *row_json(const struct study *diff, const struct study_row *row)
{
	struct json_object *object = json_object_new_object();
	struct fields fields = flat_fields(row);

	if (row->name.symbol) {
		json_put_text(object, "symbol", row->name.symbol);
		json_put_text(object, "dso", row->name.dso);
	}
	json_put_text(object, "verdict", verdict_name(row->test.verdict));
	json_put_text(object, "presence", presence_name(row));
	for (const struct field *field = fields.at; field->name; field++)
		json_put_real(object, field->name, field->value);

	for (int s = 0; s < SIDES; s++) {
		struct json_object *runs = json_put_array(
			put_estimate(object, side_names[s], &row->test.sets[s].mean), "runs");

		for (unsigned int i = 0; i < diff->sets[s]->runs->len; i++)
			json_object_array_add(runs, json_real(study_value(diff, row, s, i)));
	}
	put_estimate(object, "difference", &row->test.difference);
	return object;
}

static struct json_object *side_json(const struct run_set *side)
{
	struct json_object *object = json_object_new_object();

	json_put_text(object, "name", side->name);
	json_put_real(object, "runs", side->runs->len);
	json_put_real(object, "boots", side->design.boots);
	json_put_flag(object, "boots_known", side->boots_known);
	for (int fact = 0; fact < FACTS; fact++)
		json_put_text(object, fact_names[fact],
			      side->facts[fact]
				      ?: fact == FACT_RELEASE ? "unknown"
							      : NULL);
	json_put_real(object, "samples", side->samples);
	json_put_real(object, "period", side->total);
	json_put_real(object, "duration_ns", side->duration_ns);
	json_put_real(object, "work", side->work ?: NAN);
	json_put_real(object, "throughput", side->throughput ?: NAN);
	json_put_real(object, "cut_off", side->cut_off);
	json_put_real(object, "lost", side->lost);

	struct json_object *files = json_put_array(object, "files");

	for (unsigned int i = 0; i < side->runs->len; i++)
		json_object_array_add(files, json_text(set_run(side, i)->path));
	return object;
}

static struct json_object *rename_json(const struct rename *rename)
{
	struct json_object *object = json_object_new_object();
	g_autofree char *alias =
		g_strconcat(rename->from->name.symbol, "=", rename->to->name.symbol, NULL);

	json_put_text(object, "from", rename->from->name.symbol);
	json_put_text(object, "to", rename->to->name.symbol);
	json_put_text(object, "likelihood", rename->likely ? "likely" : "possible");
	json_put_text(object, "alias", alias);
	return object;
}

struct json_object *diff_json(const struct study *diff)
{
	struct json_object *object = json_object_new_object(), *array;
	g_autoptr(GArray) renames = renames_find(diff);

	json_put_real(object, "schema", 1);
	json_put_text(object, "event", diff->event);
	json_put_text(object, "normalize", normalize_names[diff->options.normalize]);
	json_put_text(object, "unit", unit_name(diff));
	json_put_flag(object, "lock_parent", diff->options.lock_parent);
	json_put_real(object, "boot_noise",
		      design_assumes_boot_noise(&diff->design) ? diff->options.boot_noise : 0);
	for (int s = 0; s < SIDES; s++)
		json_put(object, side_names[s], side_json(diff->sets[s]));
	json_put_text(object, "unjudged", diff->unjudged);
	json_put_texts(object, "warnings", diff->warnings);
	json_put_texts(object, "notes", diff->notes);

	array = json_put_array(object, "renames");
	for (unsigned int i = 0; i < renames->len; i++)
		json_object_array_add(array,
				      rename_json(&g_array_index(renames, struct rename, i)));

	json_put(object, "total", row_json(diff, diff->total));
	array = json_put_array(object, "rows");
	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (study_shows(diff, diff->rows->pdata[i]))
			json_object_array_add(array, row_json(diff, diff->rows->pdata[i]));
	}
	return object;
}

static void add_csv_row(struct table *table, const struct study_row *row)
{
	struct fields fields = flat_fields(row);

	table_cell(table, row->name.symbol ?: TOTAL_NAME);
	table_cell(table, row->name.dso ?: "");
	table_cell(table, verdict_name(row->test.verdict));
	table_cell(table, presence_name(row));
	for (const struct field *field = fields.at; field->name; field++)
		table_cell(table, format_exactly(field->value).text);
}

void diff_print_csv(const struct study *diff, FILE *out)
{
	g_autoptr(Table) table = table_create();
	struct fields fields = flat_fields(diff->total);

	table_column(table, "symbol", 0);
	table_column(table, "dso", 0);
	table_column(table, "verdict", 0);
	table_column(table, "presence", 0);
	for (const struct field *field = fields.at; field->name; field++)
		table_column(table, field->name, COLUMN_NUMBER);

	add_csv_row(table, diff->total);
	for (unsigned int i = 0; i < diff->rows->len; i++) {
		if (study_shows(diff, diff->rows->pdata[i]))
			add_csv_row(table, diff->rows->pdata[i]);
	}
	table_print_csv(table, out);
}
