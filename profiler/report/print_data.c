/* A report for programs: JSON and CSV. */
#include <inttypes.h>

#include "profiler/report/advice.h"
#include "profiler/report/print.h"

const char *const report_formats[] = { "table", "json", "csv", NULL };

static const char *const kind_names[LOCK_KINDS] = {
	[LOCK_SPINNING] = "spinning",
	[LOCK_ACQUIRE] = "acquire",
	[LOCK_RELEASE] = "release",
};
static const enum lock_kind kind_order[] = { LOCK_SPINNING, LOCK_ACQUIRE, LOCK_RELEASE };

static void put_lock_time(struct json_object *object, const struct lock_time *time)
{
	struct json_object *kinds = json_object_new_object();

	for (size_t i = 0; i < LOCK_KINDS; i++)
		json_put_count(kinds, kind_names[kind_order[i]], time->kind_period[kind_order[i]]);
	json_put_count(object, "lock_samples", time->total.samples);
	json_put(object, "lock_period", kinds);
	json_put_count(object, "irqs_off_period", time->irqs_off_period);
}

struct json_object *lock_leaves_json(const GArray *leaves)
{
	struct json_object *object = json_object_new_object();

	for (unsigned int i = 0; leaves && i < leaves->len; i++) {
		const struct lock_leaf *leaf = &g_array_index(leaves, struct lock_leaf, i);

		json_put_count(object, leaf->symbol, leaf->count.samples);
	}
	return object;
}

struct json_object *call_tree_json(const struct call_node *parent, double least_period)
{
	struct json_object *array = json_object_new_array_ext(1);

	for (const struct call_node *node = parent->child; node && node->period >= least_period;
	     node = node->sibling) {
		struct json_object *object = json_append_object(array);

		json_put_text(object, "symbol", node->symbol);
		json_put_text(object, "dso", node->dso);
		json_put_count(object, "samples", node->samples);
		json_put_count(object, "period", node->period);
		if (node->inlined)
			json_put_flag(object, "inlined", true);
		if (node->child)
			json_put(object, "branches", call_tree_json(node, least_period));
	}
	return array;
}

static struct json_object *row_json(const struct report *report, const struct report_row *row,
				    double least_period)
{
	const struct sort_order *sort = &report->options.sort;
	struct json_object *object = json_object_new_object();

	for (unsigned int i = 0; i < sort->count; i++)
		json_put(object, sort->keys[i]->name,
			 sort->keys[i]->numeric ? json_object_new_int64(row->values[i].number)
						: json_text(row->values[i].text));
	if (sort_order_find(sort, "srcline") >= 0)
		json_put_text(object, "srcpath", row->srcpath);
	if (row->source)
		json_put_text(object, "source", row->source);
	json_put_count(object, "samples", row->self.samples);
	json_put_count(object, "period", row->self.period);
	if (report->options.children) {
		json_put_count(object, "children_samples", row->children.samples);
		json_put_count(object, "children_period", row->children.period);
	}
	if (report->lock_parent) {
		put_lock_time(object, &row->locks);
		json_put(object, "locks", lock_leaves_json(row->leaves));
		json_put(object, "locknames", lock_leaves_json(row->locknames));
		json_put(object, "tail_calls", lock_leaves_json(row->tail_calls));
		json_put_count(object, "doubtful", row->doubtful.samples);
	}
	if (row->tree)
		json_put(object, "branches", call_tree_json(row->tree, least_period));
	return object;
}

static struct json_object *event_json(const struct report *report, const struct report_event *event,
				      const struct report_view *view)
{
	struct json_object *object = json_object_new_object(), *rows = json_object_new_array();

	json_put_text(object, "name", event->name);
	json_put_flag(object, "timer", event->timer);
	json_put_count(object, "samples", event->total.samples);
	json_put_count(object, "period", event->total.period);
	if (report->options.absolute)
		json_put_count(object, "unfiltered_period", event->whole_period);
	json_put_count(object, "idle_period", event->idle.period);
	json_put_count(object, "unresolved", event->unresolved.samples);
	if (report->lock_parent) {
		put_lock_time(object, &event->locks);
		json_put_count(object, "cut_off", event->cut_off.samples);
		json_put_count(object, "doubtful", event->doubtful.samples);
	}
	for (unsigned int i = 0; i < event->rows->len; i++) {
		if (report_shows_row(report, event, view, event->rows->pdata[i]))
			json_object_array_add(
				rows, row_json(report, event->rows->pdata[i],
					       event->whole_period * view->graph.limit / 100));
	}
	json_put(object, "rows", rows);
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

	json_put_count(object, "complete", ends[UNWIND_COMPLETE]);
	json_put_count(object, "stack_too_short", ends[UNWIND_STACK_CUT]);
	json_put_count(object, "no_unwind_tables", ends[UNWIND_NO_TABLES]);
	json_put_count(object, "deep_enough", ends[UNWIND_LIMIT]);
	return object;
}

struct json_object *report_json(const struct report *report, const struct report_view *view)
{
	struct json_object *object = json_object_new_object(), *events = json_object_new_array();
	const struct report_view everything = { 0 };

	json_put_count(object, "schema", 1);
	json_put_count(object, "samples", report->samples);
	json_put_count(object, "lost", report->lost);
	json_put_flag(object, "complete", report->complete);
	json_put_count(object, "throttled", report->throttles);
	json_put_count(object, "recordings", report->recordings);
	json_put_count(object, "unknown_records", report->unknown_records);
	json_put_count(object, "unknown_features", report->unknown_features);
	json_put_texts(object, "kernel_symbols", report->origins);
	json_put(object, "user_stacks", stacks_json(report->unwind_ends));
	if (report->lock_parent)
		json_put(object, "lock_classes", classes_json(report->lock_classes));
	json_put_texts(object, "advice", report->advice);
	for (unsigned int i = 0; i < report->events->len; i++)
		json_object_array_add(
			events, event_json(report, report->events->pdata[i], view ?: &everything));
	json_put(object, "events", events);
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
	table_column(table, "locknames", 0);
}

static void csv_leaves(struct table *table, const GArray *leaves)
{
	g_autoptr(GString) locks = g_string_new(NULL);

	for (unsigned int i = 0; leaves && i < leaves->len; i++) {
		const struct lock_leaf *leaf = &g_array_index(leaves, struct lock_leaf, i);

		g_string_append_printf(locks, "%s%s=%" PRIu64, i ? " " : "", leaf->symbol,
				       leaf->count.samples);
	}
	table_cell(table, locks->str);
}

static void csv_lock_cells(struct table *table, const struct report_row *row)
{
	table_cellf(table, "%" PRIu64, row->locks.total.samples);
	for (size_t i = 0; i < LOCK_KINDS; i++)
		table_cellf(table, "%" PRIu64, row->locks.kind_period[kind_order[i]]);
	csv_leaves(table, row->leaves);
	csv_leaves(table, row->locknames);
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
	table_cellf(table, "%.4f", 100.0 * row->self.period / MAX(event->whole_period, 1));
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

		for (unsigned int j = 0; j < event->rows->len; j++) {
			if (report_shows_row(report, event, view, event->rows->pdata[j]))
				csv_row(table, report, event, event->rows->pdata[j]);
		}
	}
	table_print_csv(table, out);
}
