/* A report for programs: JSON and CSV. */
#include <inttypes.h>

#include "profiler/report/advice.h"
#include "profiler/report/print.h"

static const char *const kind_names[LOCK_KINDS] = {
	[LOCK_SPINNING] = "spinning",
	[LOCK_ACQUIRE] = "acquire",
	[LOCK_RELEASE] = "release",
};
static const enum lock_kind kind_order[] = { LOCK_SPINNING, LOCK_ACQUIRE, LOCK_RELEASE };

static void put(struct json_object *object, const char *name, struct json_object *value)
{
	json_object_object_add(object, name, value);
}

static void put_count(struct json_object *object, const char *name, uint64_t count)
{
	put(object, name, json_object_new_uint64(count));
}

static struct json_object *texts_json(const GPtrArray *texts)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < texts->len; i++)
		json_object_array_add(array, json_text(texts->pdata[i]));
	return array;
}

static void put_lock_time(struct json_object *object, const struct lock_time *time)
{
	struct json_object *kinds = json_object_new_object();

	for (size_t i = 0; i < LOCK_KINDS; i++)
		put_count(kinds, kind_names[kind_order[i]], time->kind_period[kind_order[i]]);
	put_count(object, "lock_samples", time->total.samples);
	put(object, "lock_period", kinds);
	put_count(object, "irqs_off_period", time->irqs_off_period);
}

static struct json_object *leaves_json(const GArray *leaves)
{
	struct json_object *object = json_object_new_object();

	for (unsigned int i = 0; leaves && i < leaves->len; i++) {
		const struct lock_leaf *leaf = &g_array_index(leaves, struct lock_leaf, i);
		g_autofree char *name = g_utf8_make_valid(leaf->symbol, -1);

		put_count(object, name, leaf->count.samples);
	}
	return object;
}

static struct json_object *branches_json(const struct call_node *parent, double least_period)
{
	struct json_object *array = json_object_new_array_ext(1);

	for (const struct call_node *node = parent->child; node && node->period >= least_period;
	     node = node->sibling) {
		struct json_object *object = json_object_new_object();

		put(object, "symbol", json_text(node->symbol));
		put(object, "dso", json_text(node->dso));
		put_count(object, "samples", node->samples);
		put_count(object, "period", node->period);
		if (node->inlined)
			put(object, "inlined", json_object_new_boolean(true));
		if (node->child)
			put(object, "branches", branches_json(node, least_period));
		json_object_array_add(array, object);
	}
	return array;
}

static struct json_object *row_json(const struct report *report, const struct report_row *row,
				    double least_period)
{
	const struct sort_order *sort = &report->options.sort;
	struct json_object *object = json_object_new_object();

	for (unsigned int i = 0; i < sort->count; i++)
		put(object, sort->keys[i]->name,
		    sort->keys[i]->numeric ? json_object_new_int64(row->values[i].number)
					   : json_text(row->values[i].text));
	if (row->source)
		put(object, "source", json_text(row->source));
	put_count(object, "samples", row->self.samples);
	put_count(object, "period", row->self.period);
	if (report->options.children) {
		put_count(object, "children_samples", row->children.samples);
		put_count(object, "children_period", row->children.period);
	}
	if (report->lock_parent) {
		put_lock_time(object, &row->locks);
		put(object, "locks", leaves_json(row->leaves));
		put_count(object, "doubtful", row->doubtful.samples);
	}
	if (row->tree)
		put(object, "branches", branches_json(row->tree, least_period));
	return object;
}

static struct json_object *event_json(const struct report *report, const struct report_event *event,
				      const struct report_view *view)
{
	struct json_object *object = json_object_new_object(), *rows = json_object_new_array();

	put(object, "name", json_text(event->name));
	put(object, "timer", json_object_new_boolean(event->timer));
	put_count(object, "samples", event->total.samples);
	put_count(object, "period", event->total.period);
	put_count(object, "idle_period", event->idle.period);
	put_count(object, "unresolved", event->unresolved.samples);
	if (report->lock_parent) {
		put_lock_time(object, &event->locks);
		put_count(object, "cut_off", event->cut_off.samples);
		put_count(object, "doubtful", event->doubtful.samples);
	}
	for (unsigned int i = 0;
	     i < event->rows->len && report_shows_row(report, event, view, event->rows->pdata[i]);
	     i++)
		json_object_array_add(rows,
				      row_json(report, event->rows->pdata[i],
					       event->total.period * view->graph_limit / 100));
	put(object, "rows", rows);
	return object;
}

static struct json_object *classes_json(unsigned int classes)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int bit = 0; bit < MISSED_CLASSES; bit++) {
		if (classes >> bit & 1)
			json_object_array_add(array, json_text(lock_class_name(bit)));
	}
	return array;
}

static struct json_object *stacks_json(const uint64_t *ends)
{
	struct json_object *object = json_object_new_object();

	put_count(object, "complete", ends[UNWIND_COMPLETE]);
	put_count(object, "stack_too_short", ends[UNWIND_STACK_CUT]);
	put_count(object, "no_unwind_tables", ends[UNWIND_NO_TABLES]);
	put_count(object, "deep_enough", ends[UNWIND_LIMIT]);
	return object;
}

struct json_object *report_json(const struct report *report, const struct report_view *view)
{
	struct json_object *object = json_object_new_object(), *events = json_object_new_array();
	const struct report_view everything = { 0 };

	put_count(object, "schema", 1);
	put_count(object, "samples", report->samples);
	put_count(object, "lost", report->lost);
	put(object, "complete", json_object_new_boolean(report->complete));
	put_count(object, "throttled", report->throttles);
	put_count(object, "recordings", report->recordings);
	put_count(object, "unknown_records", report->unknown_records);
	put_count(object, "unknown_features", report->unknown_features);
	put(object, "kernel_symbols", texts_json(report->origins));
	put(object, "user_stacks", stacks_json(report->unwind_ends));
	if (report->lock_parent)
		put(object, "lock_classes", classes_json(report->lock_classes));
	put(object, "advice", texts_json(report->advice));
	for (unsigned int i = 0; i < report->events->len; i++)
		json_object_array_add(
			events, event_json(report, report->events->pdata[i], view ?: &everything));
	put(object, "events", events);
	return object;
}

static void csv_columns(struct table *table, const struct report *report)
{
	const struct sort_order *sort = &report->options.sort;

	table_column(table, "event", 0);
	for (unsigned int i = 0; i < sort->count; i++)
		table_column(table, sort->keys[i]->name,
			     sort->keys[i]->numeric ? COLUMN_NUMBER : 0);
	table_column(table, "samples", COLUMN_NUMBER);
	table_column(table, "period", COLUMN_NUMBER);
	table_column(table, "percent", COLUMN_NUMBER);
	if (report->options.children) {
		table_column(table, "children_samples", COLUMN_NUMBER);
		table_column(table, "children_period", COLUMN_NUMBER);
	}
	if (!report->lock_parent)
		return;
	table_column(table, "lock_samples", COLUMN_NUMBER);
	for (size_t i = 0; i < LOCK_KINDS; i++) {
		g_autofree char *title = g_strconcat(kind_names[kind_order[i]], "_period", NULL);

		table_column(table, title, COLUMN_NUMBER);
	}
	table_column(table, "locks", 0);
}

static void csv_lock_cells(struct table *table, const struct report_row *row)
{
	g_autoptr(GString) locks = g_string_new(NULL);

	table_cellf(table, "%" PRIu64, row->locks.total.samples);
	for (size_t i = 0; i < LOCK_KINDS; i++)
		table_cellf(table, "%" PRIu64, row->locks.kind_period[kind_order[i]]);
	for (unsigned int i = 0; row->leaves && i < row->leaves->len; i++) {
		const struct lock_leaf *leaf = &g_array_index(row->leaves, struct lock_leaf, i);

		g_string_append_printf(locks, "%s%s=%" PRIu64, i ? " " : "", leaf->symbol,
				       leaf->count.samples);
	}
	table_cell(table, locks->str);
}

static void csv_row(struct table *table, const struct report *report,
		    const struct report_event *event, const struct report_row *row)
{
	const struct sort_order *sort = &report->options.sort;

	table_cell(table, event->name);
	for (unsigned int i = 0; i < sort->count; i++) {
		if (sort->keys[i]->numeric)
			table_cellf(table, "%" PRId64, row->values[i].number);
		else
			table_cell(table, row->values[i].text);
	}
	table_cellf(table, "%" PRIu64, row->self.samples);
	table_cellf(table, "%" PRIu64, row->self.period);
	table_cellf(table, "%.4f", 100.0 * row->self.period / MAX(event->total.period, 1));
	if (report->options.children) {
		table_cellf(table, "%" PRIu64, row->children.samples);
		table_cellf(table, "%" PRIu64, row->children.period);
	}
	if (report->lock_parent)
		csv_lock_cells(table, row);
}

void report_print_csv(const struct report *report, const struct report_view *view, FILE *out)
{
	g_autoptr(Table) table = table_create();

	csv_columns(table, report);
	for (unsigned int i = 0; i < report->events->len; i++) {
		const struct report_event *event = report->events->pdata[i];

		for (unsigned int j = 0;
		     j < event->rows->len &&
		     report_shows_row(report, event, view, event->rows->pdata[j]);
		     j++)
			csv_row(table, report, event, event->rows->pdata[j]);
	}
	table_print_csv(table, out);
}
