/* Lays the browser out: a title, the totals, a part of the top page, and the keys. */
#include "profiler/tui/state.h"

static GStrv summary_lines(struct tui *tui)
{
	const struct report *report = tui_summary(tui);
	const struct report_event *event = tui_event(tui, report);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (event)
		report_print_summary(report, event,
				     &(struct report_view){ .style.width = tui->size.columns },
				     out);
	fclose(out);

	GStrv lines = g_strsplit(g_strchomp(text), "\n", 0);

	g_free(text);
	return lines;
}

/* Code and prose need the room, and have no shares that the totals would explain. */
static bool has_summary(enum page_kind kind)
{
	return kind != PAGE_CODE && kind != PAGE_HELP && kind != PAGE_NOTES;
}

/* Returns the first row below it. */
static int draw_header(struct tui *tui, Screen *screen, const char *title)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_auto(GStrv) summary = summary_lines(tui);
	int row = 0;

	text_append(line, title);
	if (tui->paused)
		g_string_append(line, "  PAUSED");
	if (tui->options.only_locks && tui->pages->subject.kind == PAGE_ROWS)
		g_string_append(line, "  by lock time");
	if (tui->narrow_keys & KEY_TID)
		g_string_append_printf(line, "  only thread %d", tui->narrow.tid);
	if (tui->narrow_keys & KEY_CPU)
		g_string_append_printf(line, "  only CPU %d", (int)tui->narrow.cpu);
	screen_line(screen, row++, line->str, SCREEN_REVERSE);
	if (!has_summary(top_page(tui)->subject.kind))
		return row;
	for (char **text = summary; *text && row < tui->size.rows / 2; text++)
		screen_line(screen, row++, *text, SCREEN_PLAIN);
	return row + 1;
}

static int first_link(const struct sheet *sheet)
{
	for (unsigned int i = 0; i < sheet->links->len; i++) {
		if (g_array_index(sheet->links, struct subject, i).kind)
			return i;
	}
	return 0;
}

/* What is left of a line that is scrolled sideways. */
static const char *shifted(const char *text, unsigned int columns)
{
	for (; *text && columns; columns--)
		text = g_utf8_next_char(text);
	return text;
}

static void draw_page(struct tui *tui, Screen *screen, int row)
{
	const struct sheet *sheet = tui_sheet(tui);
	struct page *page = top_page(tui);
	int lines = tui->page_lines;

	if (!page->drawn) {
		page->cursor = sheet->start ?: first_link(sheet);
		page->scroll = page->cursor - lines / 2;
		page->drawn = true;
	}
	page->cursor = MAX(0, MIN(page->cursor, sheet->count - 1));
	page->scroll = CLAMP(page->scroll, 0, MAX(0, sheet->count - lines));

	/* Once the titles have scrolled off, they take the place of the first line. */
	bool pins = sheet->titles && lines > 1 && page->cursor > sheet->titles;

	page->scroll = CLAMP(page->scroll, page->cursor - lines + 1, page->cursor - pins);
	if (*sheet->lines)
		screen_line(screen, row++, shifted(*sheet->lines, page->shift), SCREEN_BOLD);
	for (int i = page->scroll; i < MIN(sheet->count, page->scroll + lines); i++) {
		int line = pins && i == page->scroll ? MIN(i, sheet->titles) : i;

		screen_line(screen, row++, shifted(sheet->lines[1 + line], page->shift),
			    i == page->cursor ? SCREEN_REVERSE : SCREEN_PLAIN);
	}
}

static const char *enter_hint(struct tui *tui)
{
	static const char *const hints[PAGE_KINDS] = {
		[PAGE_ROW] = "Enter callers  ",	   [PAGE_USER] = "Enter callers  ",
		[PAGE_LOCK] = "Enter open  ",	   [PAGE_CODE] = "Enter code  ",
		[PAGE_THREADS] = "Enter narrow  ", [PAGE_CPUS] = "Enter narrow  ",
	};
	const GArray *links = tui_sheet(tui)->links;
	unsigned int cursor = top_page(tui)->cursor;

	return (cursor < links->len ? hints[g_array_index(links, struct subject, cursor).kind]
				    : NULL)
		       ?: "";
}

static char *footer(struct tui *tui)
{
	g_autofree char *pattern = text_safe(tui->pattern->str);

	if (tui->typing)
		return g_strconcat("/", pattern, NULL);
	if (tui->message)
		return g_strdup(tui->message);
	return g_strdup_printf("h help  q quit  %s%s/ search  L %s  %s%sn notes (%u)",
			       enter_hint(tui), tui->depth > 1 ? "Esc back  " : "",
			       tui->pages->subject.kind == PAGE_LOCKS ? "functions" : "locks",
			       tui_summary(tui)->events->len > 1 ? "e event  " : "",
			       tui->setup.live ? "p pause  " : "", tui_note_count(tui));
}

void tui_draw(struct tui *tui, Screen *screen, const char *title)
{
	struct screen_size size = screen_size(screen);

	if (size.columns != tui->size.columns)
		sheet_clear(&tui->sheet);
	tui->size = size;

	int row = draw_header(tui, screen, title);

	tui->page_lines = MAX(1, size.rows - row - 2);
	draw_page(tui, screen, row);

	g_autofree char *keys = footer(tui);

	screen_line(screen, size.rows - 1, keys, SCREEN_REVERSE);
	screen_show(screen);
}
