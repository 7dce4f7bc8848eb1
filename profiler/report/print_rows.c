/* A report's rows as a table, with what stands under each. */
#include <inttypes.h>

#include "profiler/report/print.h"

#define UNDER_ROW 8

/* One event's table as it is being filled. */
struct sheet {
	const struct report *report;
	const struct report_event *event;
	const struct report_view *view;
	struct table *table;
	struct report_fields columns;
	/* The lock columns leave room for one name, so a file other than the kernel follows it. */
	int folded_dso;
	int symbol, srcline;
};

bool report_shows_row(const struct report *report, const struct report_event *event,
		      const struct report_view *view, const struct report_row *row)
{
	const struct count *rank = report_rank(&report->options, row);

	return 100.0 * rank->period >= view->percent_limit * event->whole_period;
}

static void choose_columns(struct sheet *sheet)
{
	const struct report_options *options = &sheet->report->options;
	const struct report_fields *asked = &sheet->view->fields;
	struct report_fields *columns = &sheet->columns;

	if (!asked->replace && options->children)
		report_fields_add(columns, (struct report_field){ .measure = MEASURE_CHILDREN });
	if (!asked->replace)
		report_fields_add(columns, (struct report_field){ .measure = MEASURE_OVERHEAD });
	if (sheet->view->sample_counts)
		report_fields_add(columns, (struct report_field){ .measure = MEASURE_SAMPLES });
	for (unsigned int i = 0; i < asked->count; i++) {
		if (asked->replace || !asked->at[i].key)
			report_fields_add(columns, asked->at[i]);
	}
	for (int i = 0; i < (int)options->sort.count; i++) {
		if (i != sheet->folded_dso)
			report_fields_add(columns, (struct report_field){ options->sort.keys[i] });
	}
}

static void add_column(const struct sheet *sheet, struct report_field field)
{
	static const char *const titles[MEASURES] = { "Overhead", "Children", "Samples", "Period" };
	static const char *const lock_titles[] = { "Total", "Own",     "Lock",
						   "Spin",  "Acquire", "Release" };
	bool overhead = field.measure == MEASURE_OVERHEAD;

	if (field.key) {
		table_column(sheet->table, field.key->title,
			     field.key->numeric ? COLUMN_NUMBER : COLUMN_SHRINK);
	} else if (overhead && sheet->report->lock_parent) {
		for (size_t i = 0; i < G_N_ELEMENTS(lock_titles); i++)
			table_column(sheet->table, lock_titles[i], COLUMN_NUMBER);
	} else {
		table_column(sheet->table,
			     overhead && sheet->report->options.children ? "Self"
									 : titles[field.measure],
			     COLUMN_NUMBER);
	}
}

static void add_share(const struct sheet *sheet, uint64_t period)
{
	table_cell(sheet->table, format_percent(period, sheet->event->whole_period).text);
}

static void add_lock_share(const struct sheet *sheet, uint64_t period)
{
	if (period)
		add_share(sheet, period);
	else
		table_cell(sheet->table, "-");
}

static void add_lock_shares(const struct sheet *sheet, const struct report_row *row)
{
	add_share(sheet, row->self.period - row->locks.total.period);
	add_lock_share(sheet, row->locks.total.period);
	if (row->locks.total.period >= sheet->event->whole_period / 100.0)
		table_colour(sheet->table, COLOUR_BAD);
	add_lock_share(sheet, row->locks.kind_period[LOCK_SPINNING]);
	add_lock_share(sheet, row->locks.kind_period[LOCK_ACQUIRE]);
	add_lock_share(sheet, row->locks.kind_period[LOCK_RELEASE]);
}

static void add_key(const struct sheet *sheet, const struct report_row *row, int index, bool first)
{
	const struct attribute *key = sheet->report->options.sort.keys[index];
	const char *dso = sheet->folded_dso < 0 ? KERNEL_DSO : row->values[sheet->folded_dso].text;
	const char *doubt = first && row->doubtful.samples ? "(?) " : "";
	union attribute_value value = row->values[index];

	if (key->numeric)
		table_cellf(sheet->table, "%" PRId64, value.number);
	else if (index == sheet->symbol && strcmp(dso, KERNEL_DSO) != 0)
		table_cellf(sheet->table, "%s%s in %s", doubt, value.text, dso);
	else if (index == sheet->srcline && row->srcpath)
		table_cellf(sheet->table, "%s%s%s", doubt, row->srcpath, strrchr(value.text, ':'));
	else
		table_cellf(sheet->table, "%s%s", doubt, value.text);
}

static void append_leaves(GString *out, const struct sheet *sheet, const struct report_row *row,
			  const char *label, const GArray *leaves)
{
	unsigned int width = sheet->view->style.width ?: PAGE_WIDTH;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%*s%s", UNDER_ROW, "", label);
	for (unsigned int i = 0; i < leaves->len; i++) {
		const struct lock_leaf *leaf = &g_array_index(leaves, struct lock_leaf, i);
		size_t fitted = line->len;

		g_string_append(line, i ? ", " : " ");
		text_append(line, leaf->symbol);
		g_string_append_printf(line, " %.0f%%",
				       100.0 * leaf->count.period /
					       MAX(row->locks.total.period, 1));
		if (i && line->len + strlen(", 99 more") * (i + 1 < leaves->len) > width) {
			g_string_append_printf(g_string_truncate(line, fitted), ", %u more",
					       leaves->len - i);
			break;
		}
	}
	g_string_append_printf(out, sheet->view->style.colour ? "\033[2m%s\033[m\n" : "%s\n",
			       line->str);
}

static void add_below(const struct sheet *sheet, const struct report_row *row)
{
	g_autoptr(GString) below = g_string_new(NULL);

	if (row->source) {
		g_string_append_printf(below, "%*s| ", UNDER_ROW, "");
		text_append(below, row->source);
		g_string_append_c(below, '\n');
	}
	if (row->locknames && sort_order_find(&sheet->report->options.sort, "lockname") < 0)
		append_leaves(below, sheet, row, "for", row->locknames);
	if (row->tail_calls)
		append_leaves(below, sheet, row, "via a tail call in", row->tail_calls);
	if (row->leaves)
		append_leaves(below, sheet, row, "via", row->leaves);
	if (row->tree)
		graph_append(below, row->tree, sheet->event->whole_period, &sheet->view->graph,
			     UNDER_ROW);
	table_below(sheet->table, below->str);
}

static void add_measure(const struct sheet *sheet, const struct report_row *row,
			enum measure measure)
{
	if (measure == MEASURE_SAMPLES || measure == MEASURE_PERIOD)
		table_cellf(sheet->table, "%" PRIu64,
			    measure == MEASURE_SAMPLES ? row->self.samples : row->self.period);
	else
		add_share(sheet,
			  measure == MEASURE_CHILDREN ? row->children.period : row->self.period);
	if (measure == MEASURE_OVERHEAD && sheet->report->lock_parent)
		add_lock_shares(sheet, row);
}

static void add_row(const struct sheet *sheet, const struct report_row *row)
{
	unsigned int names = 0;

	for (unsigned int i = 0; i < sheet->columns.count; i++) {
		const struct report_field *field = &sheet->columns.at[i];

		if (field->key)
			add_key(sheet, row,
				sort_order_find(&sheet->report->options.sort, field->key->name),
				!field->key->numeric && !names++);
		else
			add_measure(sheet, row, field->measure);
	}
	if (!sheet->view->one_line)
		add_below(sheet, row);
}

static bool is_ranked(const struct report *report, const struct report_row *row)
{
	return !report->options.only_locks || report_rank(&report->options, row)->samples;
}

bool report_lists_row(const struct report *report, const struct report_event *event,
		      const struct report_view *view, const struct report_row *row)
{
	return report_shows_row(report, event, view, row) && is_ranked(report, row);
}

static void say_why_empty(const struct sheet *sheet, FILE *out)
{
	const GPtrArray *rows = sheet->event->rows;
	uint64_t largest = 0;
	bool ranked = false;

	for (unsigned int i = 0; i < rows->len; i++) {
		largest =
			MAX(largest, report_rank(&sheet->report->options, rows->pdata[i])->period);
		ranked |= is_ranked(sheet->report, rows->pdata[i]);
	}
	if (ranked)
		fprintf(out, "No row reaches --percent-limit %g; the largest has %s.\n",
			sheet->view->percent_limit,
			format_percent(largest, sheet->event->whole_period).text);
	else
		fputs(rows->len ? "No sample is in lock code of these classes.\n"
				: "No row passes the filters.\n",
		      out);
}

void report_print_rows(const struct report *report, const struct report_event *event,
		       const struct report_view *view, FILE *out)
{
	const struct sort_order *sort = &report->options.sort;
	bool compact =
		report->lock_parent && report_is_by_function(report) && !view->fields.replace;
	g_autoptr(Table) table = table_create();
	struct table_style style = view->style;
	struct sheet sheet = {
		.report = report,
		.event = event,
		.view = view,
		.table = table,
		.folded_dso = compact ? sort_order_find(sort, "dso") : -1,
		.symbol = sort_order_find(sort, "symbol"),
		.srcline = sort_order_find(sort, "srcline"),
	};
	unsigned int shown = 0;

	choose_columns(&sheet);
	for (unsigned int i = 0; i < sheet.columns.count; i++)
		add_column(&sheet, sheet.columns.at[i]);
	for (unsigned int i = view->first_row;
	     i < event->rows->len && shown < (view->max_rows ?: UINT_MAX); i++) {
		const struct report_row *row = event->rows->pdata[i];

		if (report_lists_row(report, event, view, row)) {
			add_row(&sheet, row);
			shown++;
		}
	}
	if (!shown && !view->first_row) {
		say_why_empty(&sheet, view->quiet ? stderr : out);
		return;
	}
	style.untitled = view->quiet;
	if (compact && !style.width)
		style.width = PAGE_WIDTH;
	table_print(table, &style, out);
}
