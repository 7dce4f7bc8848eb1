/* The browser's pages. Each is printed as text, of which the screen then shows a part. */
#include "profiler/tui/state.h"

#define CALLERS_PERCENT_MIN 1.0 /* of the row */

static const char help[] =
	"Keys\n"
	"Enter      open the line: a lock, a function's callers, any function's code\n"
	"Esc        go back (also Left; Right is Enter)\n"
	"Up, Down   move (also j, k, PgUp, PgDn, Home, End)\n"
	"<, >       scroll sideways, to read long lines and names whole\n"
	"/          search this page; with no text, find the next match\n"
	"L          show the locks, or the functions\n"
	"l          charge lock time to the lock parent, or not\n"
	"o          rank by lock time only, or not\n"
	"c          next lock classes: spin; spin,sleep; all; sleep; text\n"
	"s          next sort: function; thread name; process; CPU; file\n"
	"e          next event\n"
	"t, C       narrow to a thread, or to a CPU\n"
	"u          undo that\n"
	"n          notes: what the rows cannot show\n"
	"h          this help (also ?)\n"
	"q          quit\n";

static const char live_help[] =
	"p          pause, or go on (also Space); the other keys work while paused\n"
	"\n"
	"Each refresh shows the samples since the one before.\n";

/* Of --fields, the keys go that the rows are no longer sorted by. */
static struct report_view view_of(const struct tui *tui, const struct sheet *sheet)
{
	const struct report_fields *asked = &tui->setup.view.fields;
	struct report_view view = tui->setup.view;

	view.style = (struct table_style){ .width = sheet->width };
	view.one_line = true;
	view.quiet = false;
	view.max_rows = 0;
	view.fields.count = 0;
	for (unsigned int i = 0; i < asked->count; i++) {
		const struct attribute *key = asked->at[i].key;

		if (!key || sort_order_find(&tui->options.sort, key->name) >= 0)
			report_fields_add(&view.fields, asked->at[i]);
	}
	return view;
}

static void print_list(const struct tui *tui, const struct report *report,
		       const struct report_view *view, enum page_kind opens, struct sheet *sheet)
{
	const struct report_event *event = tui_event(tui, report);

	if (!event || !event->total.samples) {
		if (tui->setup.profiles->len)
			fprintf(sheet->out, "No samples%s.\n",
				tui->setup.live ? " in this interval" : "; n shows the notes");
		return;
	}
	report_print_rows(report, event, view, sheet->out);
	for (unsigned int i = 0; i < event->rows->len; i++) {
		if (report_lists_row(report, event, view, event->rows->pdata[i]))
			sheet_link(sheet, sheet->links->len, (struct subject){ opens, .row = i });
	}
}

static void print_choices(struct tui *tui, enum page_kind kind, struct sheet *sheet)
{
	g_autoptr(Report) choices = tui_choices(tui, kind);
	struct report_view view = { .style.width = sheet->width, .one_line = true };
	const struct report_event *event = tui_event(tui, choices);

	if (kind == PAGE_CPUS && event && !(event->fields & PERF_SAMPLE_CPU))
		fputs("The samples do not say which CPU took them.\n", sheet->out);
	else
		print_list(tui, choices, &view, kind, sheet);
}

static const char *row_text(const struct report *report, const struct report_row *row,
			    const char *key)
{
	int index = sort_order_find(&report->options.sort, key);

	return index < 0 ? NULL : row->values[index].text;
}

static void print_row(struct tui *tui, const struct page *page, struct sheet *sheet)
{
	const struct report *report = tui_report(tui);
	const struct report_event *event = tui_event(tui, report);
	struct report_view view = view_of(tui, sheet);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();

	for (unsigned int i = 0; event && i < event->rows->len; i++) {
		const struct report_row *row = event->rows->pdata[i];

		if (memcmp(row->values, page->values, row->key_count * sizeof(*row->values)) != 0)
			continue;

		const char *symbol = row_text(report, row, "symbol");

		view.one_line = false;
		view.first_row = i;
		view.max_rows = 1;
		view.percent_limit = 0;
		view.graph.nodes = nodes;
		view.graph.limit = CALLERS_PERCENT_MIN *
				   report_rank(&report->options, row)->period /
				   MAX(event->whole_period, 1);
		report_print_rows(report, event, &view, sheet->out);
		if (symbol)
			sheet_link_code(sheet, 0, symbol,
					(struct annotation_focus){
						report->options.children ? SCOPE_CALLS : SCOPE_OWN,
						.dso = row_text(report, row, "dso") });
		sheet_link_tree(sheet, nodes, symbol);
		return;
	}
	fputs("The row has no samples in this interval.\n", sheet->out);
}

static void print_notes(struct tui *tui, const struct report_view *view, FILE *out)
{
	unsigned int count = tui_note_count(tui);
	const GPtrArray *notes = tui_warnings(tui);

	fputs(count ? "Notes\n" : "There are no notes.\n", out);
	if (count > notes->len)
		report_print_advice(tui_summary(tui), view, out);
	for (unsigned int i = 0; i < notes->len; i++) {
		g_autofree char *line = g_strconcat("Warning: ", notes->pdata[i], NULL);

		text_print_wrapped(out, line, view->style.width);
	}
}

void page_print(struct tui *tui, const struct page *page, struct sheet *sheet)
{
	struct report_view view = view_of(tui, sheet);

	switch (page->subject.kind) {
	case PAGE_ROWS:
		print_list(tui, tui_report(tui), &view, PAGE_ROW, sheet);
		break;
	case PAGE_ROW:
		print_row(tui, page, sheet);
		break;
	case PAGE_CODE:
		code_page_print(tui, &page->subject, sheet);
		break;
	case PAGE_THREADS:
	case PAGE_CPUS:
		print_choices(tui, page->subject.kind, sheet);
		break;
	case PAGE_NOTES:
		print_notes(tui, &view, sheet->out);
		break;
	case PAGE_HELP:
		fprintf(sheet->out, "%s%s", help, tui->setup.live ? live_help : "");
		break;
	default:
		lock_page_print(tui, &page->subject, sheet);
	}
}
