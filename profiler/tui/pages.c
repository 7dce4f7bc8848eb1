/* The browser's pages. Each is printed as text, of which the screen then shows a part. */
#include "profiler/annotate/print.h"
#include "profiler/tui/state.h"

#define CALLERS_PERCENT_MIN 1.0 /* of the row */

static const char help[] = "Keys\n"
			   "Enter      open the selected line: a lock, then a function's callers, "
			   "then its code (also Right)\n"
			   "Esc        go back (also Left)\n"
			   "Up, Down   move (also j, k, PgUp, PgDn, Home, End)\n"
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

static struct report_view view_of(const struct tui *tui)
{
	struct report_view view = tui->setup.view;

	view.style = (struct table_style){ .width = tui->size.columns };
	view.one_line = true;
	view.quiet = false;
	view.max_rows = 0;
	return view;
}

static void print_list(const struct tui *tui, const struct report *report,
		       const struct report_view *view, enum page_kind opens, FILE *out,
		       GArray *links)
{
	const struct report_event *event = tui_event(tui, report);

	if (!event || !event->total.samples) {
		if (tui->setup.profiles->len)
			fprintf(out, "No samples%s.\n", tui->setup.live ? " in this interval" : "");
		return;
	}
	report_print_rows(report, event, view, out);
	for (unsigned int i = 0; i < event->rows->len; i++) {
		if (report_lists_row(report, event, view, event->rows->pdata[i]))
			g_array_append_vals(links, &(struct subject){ opens, .row = i }, 1);
	}
}

static void print_choices(struct tui *tui, enum page_kind kind, FILE *out, GArray *links)
{
	g_autoptr(Report) choices = tui_choices(tui, kind);
	struct report_view view = { view_of(tui).style, .one_line = true };

	print_list(tui, choices, &view, kind, out, links);
}

static void print_row(struct tui *tui, const struct page *page, FILE *out, GArray *links)
{
	const struct report *report = tui_report(tui);
	const struct report_event *event = tui_event(tui, report);
	int symbol = sort_order_find(&report->options.sort, "symbol");
	struct report_view view = view_of(tui);

	for (unsigned int i = 0; event && i < event->rows->len; i++) {
		const struct report_row *row = event->rows->pdata[i];

		if (memcmp(row->values, page->values, row->key_count * sizeof(*row->values)) != 0)
			continue;
		view.one_line = false;
		view.first_row = i;
		view.max_rows = 1;
		view.percent_limit = 0;
		view.graph.limit = CALLERS_PERCENT_MIN *
				   report_rank(&report->options, row)->period /
				   MAX(event->whole_period, 1);
		report_print_rows(report, event, &view, out);
		if (symbol >= 0)
			g_array_append_vals(
				links,
				&(struct subject){ PAGE_CODE, .symbol = row->values[symbol].text },
				1);
		return;
	}
	fputs("The row has no samples in this interval.\n", out);
}

/* Of several recordings, it shows the first that has the function. */
static void print_code(struct tui *tui, const char *symbol, FILE *out)
{
	const GPtrArray *profiles = tui_profiles(tui);
	struct annotation_options options = {
		.symbol = symbol,
		.source_dir = tui->options.source_dir,
		.locks = &tui_summary(tui)->options.locks,
	};
	g_autoptr(GError) error = NULL;

	for (unsigned int i = 0; i < profiles->len; i++) {
		g_autoptr(Annotation) annotation =
			annotation_create(profiles->pdata[i], &options, error ? NULL : &error);

		if (annotation) {
			annotation_print(annotation,
					 &(struct listing_options){ view_of(tui).style }, out);
			return;
		}
	}
	fputs("There is no code to show.\n", out);
	text_print_wrapped(out, error ? error->message : "", tui->size.columns);
}

static void print_notes(struct tui *tui, FILE *out)
{
	unsigned int count = tui_note_count(tui);
	const GPtrArray *notes = tui_warnings(tui);
	struct report_view view = view_of(tui);

	fputs(count ? "Notes\n" : "There are no notes.\n", out);
	if (count > notes->len)
		report_print_advice(tui_summary(tui), &view, out);
	for (unsigned int i = 0; i < notes->len; i++) {
		g_autofree char *line = g_strconcat("Warning: ", notes->pdata[i], NULL);

		text_print_wrapped(out, line, view.style.width);
	}
}

void page_print(struct tui *tui, const struct page *page, FILE *out, GArray *links)
{
	struct report_view view = view_of(tui);

	switch (page->subject.kind) {
	case PAGE_ROWS:
		print_list(tui, tui_report(tui), &view, PAGE_ROW, out, links);
		break;
	case PAGE_ROW:
		print_row(tui, page, out, links);
		break;
	case PAGE_CODE:
		print_code(tui, page->subject.symbol, out);
		break;
	case PAGE_THREADS:
	case PAGE_CPUS:
		print_choices(tui, page->subject.kind, out, links);
		break;
	case PAGE_NOTES:
		print_notes(tui, out);
		break;
	case PAGE_HELP:
		fprintf(out, "%s%s", help, tui->setup.live ? live_help : "");
		break;
	default:
		lock_page_print(tui, &page->subject, out, links);
	}
}
