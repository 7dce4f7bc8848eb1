/* A report's rows as a table, with what stands under each. */
#include <inttypes.h>

#include "profiler/report/print.h"

#define UNDER_ROW 8
#define PATH_PARTS_SHOWN 2

/* One event's table as it is being filled. */
struct sheet {
	const struct report *report;
	const struct report_event *event;
	const struct report_view *view;
	struct table *table;
	/* The lock columns leave room for one name, so a file other than the kernel follows it. */
	int folded_dso;
	int symbol, srcline;
};

bool report_shows_row(const struct report *report, const struct report_event *event,
		      const struct report_view *view, const struct report_row *row)
{
	const struct count *rank = report_rank(&report->options, row);

	return 100.0 * rank->period >= view->percent_limit * event->total.period;
}

static void add_columns(const struct sheet *sheet)
{
	static const char *const lock_titles[] = { "Total", "Own",     "Lock",
						   "Spin",  "Acquire", "Release" };
	const struct report_options *options = &sheet->report->options;
	struct table *table = sheet->table;

	if (options->children)
		table_column(table, "Children", COLUMN_NUMBER);
	if (!sheet->report->lock_parent)
		table_column(table, options->children ? "Self" : "Overhead", COLUMN_NUMBER);
	for (size_t i = 0; sheet->report->lock_parent && i < G_N_ELEMENTS(lock_titles); i++)
		table_column(table, lock_titles[i], COLUMN_NUMBER);
	if (sheet->view->sample_counts)
		table_column(table, "Samples", COLUMN_NUMBER);

	for (unsigned int i = 0; i < options->sort.count; i++) {
		const struct attribute *key = options->sort.keys[i];

		if ((int)i != sheet->folded_dso)
			table_column(table, key->title,
				     key->numeric ? COLUMN_NUMBER : COLUMN_SHRINK);
	}
}

static void add_share(const struct sheet *sheet, uint64_t period)
{
	table_cell(sheet->table, format_percent(period, sheet->event->total.period).text);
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
	if (row->locks.total.period >= sheet->event->total.period / 100.0)
		table_colour(sheet->table, COLOUR_BAD);
	add_lock_share(sheet, row->locks.kind_period[LOCK_SPINNING]);
	add_lock_share(sheet, row->locks.kind_period[LOCK_ACQUIRE]);
	add_lock_share(sheet, row->locks.kind_period[LOCK_RELEASE]);
}

static const char *path_tail(const char *path)
{
	const char *line = strrchr(path, ':');
	unsigned int parts = 0;

	/* A call site stands in for an unknown line, and a JIT's names have slashes. */
	if (!line || line[1 + strspn(line + 1, "0123456789")])
		return path;
	for (const char *c = path + strlen(path); c > path; c--) {
		if (c[-1] == '/' && ++parts == PATH_PARTS_SHOWN)
			return c;
	}
	return path;
}

static void add_keys(const struct sheet *sheet, const struct report_row *row)
{
	const struct sort_order *sort = &sheet->report->options.sort;
	const char *dso = sheet->folded_dso < 0 ? KERNEL_DSO : row->values[sheet->folded_dso].text;
	const char *doubt = row->doubtful.samples ? "(?) " : "";

	for (int i = 0; i < (int)sort->count; i++) {
		union attribute_value value = row->values[i];

		if (i == sheet->folded_dso)
			continue;
		if (sort->keys[i]->numeric) {
			table_cellf(sheet->table, "%" PRId64, value.number);
			continue;
		}
		if (i == sheet->symbol && strcmp(dso, KERNEL_DSO) != 0)
			table_cellf(sheet->table, "%s%s in %s", doubt, value.text, dso);
		else
			table_cellf(sheet->table, "%s%s", doubt,
				    i == sheet->srcline ? path_tail(value.text) : value.text);
		doubt = "";
	}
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

/* A path goes straight down for as long as it does not branch, as in perf. */
static void append_branches(GString *out, GString *margin, const struct call_node *parent,
			    uint64_t whole, double least_period)
{
	size_t length = margin->len;

	for (const struct call_node *node = parent->child; node && node->period >= least_period;
	     node = node->sibling) {
		bool last = !node->sibling || node->sibling->period < least_period;
		const struct call_node *step = node;

		g_string_append_printf(out, "%s%c- %6s ", margin->str, last ? '`' : '|',
				       format_percent(node->period, whole).text);
		g_string_append(margin, last ? "   " : "|  ");
		for (;; step = step->child) {
			text_append(out, step->symbol);
			g_string_append(out, step->inlined ? " (inlined)\n" : "\n");
			if (!step->child || step->child->samples != step->samples)
				break;
			g_string_append_printf(out, "%s%7s", margin->str, "");
		}
		append_branches(out, margin, step, whole, least_period);
		g_string_truncate(margin, length);
	}
}

void call_tree_append(GString *out, const struct call_node *root, uint64_t whole_period,
		      double percent_limit, unsigned int indent)
{
	g_autoptr(GString) margin = g_string_new(NULL);

	g_string_printf(margin, "%*s", indent, "");
	append_branches(out, margin, root, whole_period, whole_period * percent_limit / 100);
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
	if (row->leaves)
		append_leaves(below, sheet, row, "via", row->leaves);
	if (row->tree)
		call_tree_append(below, row->tree, sheet->event->total.period,
				 sheet->view->graph_limit, UNDER_ROW);
	table_below(sheet->table, below->str);
}

static void add_row(const struct sheet *sheet, const struct report_row *row)
{
	if (sheet->report->options.children)
		add_share(sheet, row->children.period);
	add_share(sheet, row->self.period);
	if (sheet->report->lock_parent)
		add_lock_shares(sheet, row);
	if (sheet->view->sample_counts)
		table_cellf(sheet->table, "%" PRIu64, row->self.samples);
	add_keys(sheet, row);
	if (!sheet->view->one_line)
		add_below(sheet, row);
}

void report_print_rows(const struct report *report, const struct report_event *event,
		       const struct report_view *view, FILE *out)
{
	const struct sort_order *sort = &report->options.sort;
	bool compact = report->lock_parent && report_is_by_function(report);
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

	add_columns(&sheet);
	for (unsigned int i = view->first_row; i < event->rows->len; i++) {
		const struct report_row *row = event->rows->pdata[i];

		if ((view->max_rows && i - view->first_row == view->max_rows) ||
		    !report_shows_row(report, event, view, row) ||
		    (report->options.only_locks && !report_rank(&report->options, row)->samples))
			break;
		add_row(&sheet, row);
	}
	if (compact && !style.width)
		style.width = PAGE_WIDTH;
	table_print(table, &style, out);
}
