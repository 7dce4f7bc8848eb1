/* The pages of `lprof top`. Each is printed as text, which the screen then shows a part of. */
#include "profiler/tui/top.h"

#define CALLERS_PERCENT_MIN 1.0 /* of the row */

static const char help[] =
	"l          charge lock time to the lock parent, or not\n"
	"o          rank by lock time only, or not\n"
	"c          next lock classes: spin; spin,sleep; all; sleep; text\n"
	"s          next sort: function; thread name; process; CPU; file\n"
	"e          next event\n"
	"Enter      the callers of the selected row (also Right)\n"
	"Esc        back to the rows (also Left)\n"
	"Up, Down   move (also j, k, PgUp, PgDn, Home, End)\n"
	"p          pause, or go on (also Space); the other keys work while paused\n"
	"n          notes: what the rows cannot show\n"
	"h          this help (also ?)\n"
	"q          quit\n"
	"\n"
	"Each refresh shows the samples since the one before.\n";

static char *interval_title(const struct top *top)
{
	const struct interval *shown = &top->monitor->shown;
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autoptr(GDateTime) end = g_date_time_add(now, shown->end_us - g_get_monotonic_time());

	if (!top->report)
		return g_strdup("lprof top: sampling");
	return g_strdup_printf("lprof top: %s to %02d:%02d:%02d",
			       format_duration(1e3 * (shown->end_us - shown->start_us)).text,
			       g_date_time_get_hour(end), g_date_time_get_minute(end),
			       g_date_time_get_second(end));
}

void top_print(const struct top *top, FILE *out)
{
	g_autofree char *title = interval_title(top);

	fprintf(out, "%s\n", title);
	if (top->report->samples)
		report_print(top->report, &top->view, out);
	else
		fputs("No samples in this interval.\n", out);
	fputc('\n', out);
}

static void print_summary(const struct top *top, FILE *out)
{
	if (top_event(top))
		report_print_summary(top->report, top_event(top), &top->view, out);
}

static void print_rows(const struct top *top, FILE *out)
{
	if (top_row_count(top))
		report_print_rows(top->report, top_event(top), &top->view, out);
	else if (top->report)
		fprintf(out, "No %s in this interval.\n",
			top->options.only_locks ? "lock time" : "samples");
}

static void print_callers(const struct top *top, FILE *out)
{
	const struct report_event *event = top_event(top);
	struct report_view view = top->view;

	for (unsigned int i = 0; i < event->rows->len; i++) {
		const struct report_row *row = event->rows->pdata[i];

		if (memcmp(row->values, top->opened, row->key_count * sizeof(*row->values)) != 0)
			continue;
		view.one_line = false;
		view.first_row = i;
		view.max_rows = 1;
		view.percent_limit = 0;
		view.graph.limit = CALLERS_PERCENT_MIN * report_rank(&top->options, row)->period /
				   MAX(event->total.period, 1);
		report_print_rows(top->report, event, &view, out);
		return;
	}
	fputs("The row has no samples in this interval.\n", out);
}

static unsigned int note_count(const struct top *top)
{
	return top->notes->len +
	       (top->report && top->report->samples ? top->report->advice->len : 0);
}

static void print_notes(const struct top *top, FILE *out)
{
	fputs(note_count(top) ? "Notes\n" : "There are no notes.\n", out);
	if (note_count(top) > top->notes->len)
		report_print_advice(top->report, &top->view, out);
	for (unsigned int i = 0; i < top->notes->len; i++) {
		g_autofree char *line = g_strconcat("Warning: ", top->notes->pdata[i], NULL);

		text_print_wrapped(out, line, top->view.style.width);
	}
}

static void print_help(const struct top *top G_GNUC_UNUSED, FILE *out)
{
	fprintf(out, "Keys\n%s", help);
}

static char **lines_of(const struct top *top, void (*print)(const struct top *top, FILE *out))
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	print(top, out);
	fclose(out);
	return g_strsplit(g_strchomp(text), "\n", 0);
}

/* Returns the first row below it. */
static int draw_header(const struct top *top, Screen *screen)
{
	g_autofree char *interval = interval_title(top);
	g_autofree char *title = g_strconcat(interval, top->paused ? "  PAUSED" : "",
					     top->options.only_locks ? "  by lock time" : "", NULL);
	g_auto(GStrv) summary = lines_of(top, print_summary);
	int row = 0;

	screen_line(screen, row++, title, SCREEN_REVERSE);
	for (char **line = summary; *line && row < screen_size(screen).rows / 2; line++)
		screen_line(screen, row++, *line, SCREEN_PLAIN);
	return row + 1;
}

static void keep_cursor_in_view(struct top *top)
{
	int count = top_row_count(top), first = top->view.first_row;

	top->cursor = MAX(0, MIN(top->cursor, count - 1));
	first = MIN(first, MAX(0, count - top->page_lines));
	top->view.first_row = CLAMP(first, top->cursor - top->page_lines + 1, top->cursor);
	top->view.max_rows = top->page_lines;
}

/* The first line of every page is its heading, which stays in place. */
static void draw_page(struct top *top, Screen *screen, int row)
{
	static void (*const pages[])(const struct top *, FILE *) = {
		[TOP_ROWS] = print_rows,
		[TOP_CALLERS] = print_callers,
		[TOP_NOTES] = print_notes,
		[TOP_HELP] = print_help,
	};
	g_auto(GStrv) lines = lines_of(top, pages[top->page]);
	int count = (int)g_strv_length(lines) - 1;
	int selected = top->page == TOP_ROWS ? top->cursor - (int)top->view.first_row : -1;

	top->scroll = MAX(0, MIN(top->scroll, count - top->page_lines));
	if (*lines)
		screen_line(screen, row++, *lines, SCREEN_BOLD);
	for (int i = 0; i < MIN(count, top->page_lines); i++)
		screen_line(screen, row++, lines[1 + top->scroll + i],
			    i == selected ? SCREEN_REVERSE : SCREEN_PLAIN);
}

void top_draw(struct top *top, Screen *screen)
{
	struct screen_size size = screen_size(screen);
	g_autofree char *keys = g_strdup_printf(
		"h help  q quit  l lock parent  s sort  %s  p pause  n notes (%u)",
		top->page == TOP_ROWS ? "Enter callers" : "Esc back", note_count(top));

	top->view.style = (struct table_style){ .width = size.columns };

	int row = draw_header(top, screen);

	top->page_lines = MAX(1, size.rows - row - 2);
	keep_cursor_in_view(top);
	draw_page(top, screen, row);
	screen_line(screen, size.rows - 1, keys, SCREEN_REVERSE);
	screen_show(screen);
}
