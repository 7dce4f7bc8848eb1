/* What each key does. */
#include "profiler/tui/state.h"

static unsigned int next_classes(unsigned int present)
{
	static const char *const lists[] = { "spin", "spin,sleep", "all", "sleep", "text" };
	unsigned int classes[G_N_ELEMENTS(lists)], next = 0;

	for (unsigned int i = 0; i < G_N_ELEMENTS(lists); i++) {
		lock_classes_parse(lists[i], &classes[i], NULL);
		if (classes[i] == (present ?: classes[0]))
			next = (i + 1) % G_N_ELEMENTS(lists);
	}
	return classes[next];
}

static bool sort_equal(const struct sort_order *a, const struct sort_order *b)
{
	return a->count == b->count && !memcmp(a->keys, b->keys, a->count * sizeof(*a->keys));
}

/* An order from the command line that is not one of these comes after the last. */
static void next_sort(struct tui *tui)
{
	static const char *const lists[] = { SORT_DEFAULT, "comm", "pid,comm", "cpu", "dso" };
	struct sort_order orders[G_N_ELEMENTS(lists) + 1];
	unsigned int count = G_N_ELEMENTS(orders), present = count - 1;

	orders[count - 1] = tui->first_sort;
	for (unsigned int i = 0; i < G_N_ELEMENTS(lists); i++) {
		sort_order_parse(lists[i], &orders[i], NULL);
		if (sort_equal(&orders[i], &tui->first_sort))
			count = G_N_ELEMENTS(lists);
		if (sort_equal(&orders[i], &tui->options.sort))
			present = i;
	}
	tui->options.sort = orders[(present + 1) % count];
}

static void go_back_to(struct tui *tui, unsigned int depth)
{
	tui->depth = MAX(depth, 1);
	sheet_clear(&tui->sheet);
}

static struct page *push(struct tui *tui, struct subject subject)
{
	go_back_to(tui, MIN(tui->depth, PAGES_MAX - 1));
	tui->pages[tui->depth] = (struct page){ subject };
	return &tui->pages[tui->depth++];
}

static void start_over(struct tui *tui, enum page_kind kind)
{
	tui->pages[0] = (struct page){ { kind } };
	tui->depth = 1;
	tui_refresh(tui);
}

/* False if @key is not one that changes what the rows are. */
static bool change_rows(struct tui *tui, int key)
{
	struct report_options *options = &tui->options;
	enum page_kind first = tui->pages->subject.kind;

	switch (key) {
	case 'l':
		options->locks.parent = !options->locks.parent;
		options->only_locks = false;
		first = PAGE_ROWS;
		break;
	case 'o':
		options->locks.parent = true;
		options->only_locks = !options->only_locks;
		first = PAGE_ROWS;
		break;
	case 's':
		if (first == PAGE_ROWS)
			next_sort(tui);
		first = PAGE_ROWS;
		break;
	case 'c':
		options->locks.parent = true;
		options->locks.classes = next_classes(options->locks.classes);
		break;
	case 'L':
		first = first == PAGE_LOCKS ? PAGE_ROWS : PAGE_LOCKS;
		break;
	case 'e':
		if (tui_report(tui)->events->len < 2) {
			tui->message = "There is no other event.";
			return true;
		}
		tui->event++;
		break;
	case 'u':
		if (!tui->narrow_keys)
			return true;
		tui->narrow_keys = 0;
		break;
	default:
		return false;
	}
	start_over(tui, first);
	return true;
}

static void narrow(struct tui *tui, enum page_kind kind, unsigned int row)
{
	g_autoptr(Report) choices = tui_choices(tui, kind);
	const struct report_row *chosen = tui_event(tui, choices)->rows->pdata[row];

	tui->narrow_keys |= kind == PAGE_THREADS ? KEY_TID : KEY_CPU;
	if (kind == PAGE_THREADS)
		tui->narrow.tid = chosen->values->number;
	else
		tui->narrow.cpu = chosen->values->number;
	start_over(tui, tui->pages->subject.kind);
}

static void open_line(struct tui *tui)
{
	const GArray *links = tui_sheet(tui)->links;
	const struct page *page = top_page(tui);

	if ((unsigned int)page->cursor >= links->len)
		return;

	struct subject link = g_array_index(links, struct subject, page->cursor);

	if (link.kind == PAGE_THREADS || link.kind == PAGE_CPUS) {
		narrow(tui, link.kind, link.row);
	} else if (link.kind == PAGE_ROW) {
		const struct report_row *row =
			tui_event(tui, tui_report(tui))->rows->pdata[link.row];

		memcpy(push(tui, link)->values, row->values, row->key_count * sizeof(*row->values));
	} else if (link.kind) {
		push(tui, link);
	}
}

static void toggle_page(struct tui *tui, enum page_kind kind)
{
	if (top_page(tui)->subject.kind == kind)
		go_back_to(tui, tui->depth - 1);
	else
		push(tui, (struct subject){ kind });
}

/* From the line after the cursor, and round. An empty pattern is the last one again. */
static void search(struct tui *tui)
{
	struct page *page = top_page(tui);
	struct sheet whole;

	if (tui->pattern->len) {
		g_free(tui->last_pattern);
		tui->last_pattern = g_strdup(tui->pattern->str);
	}
	if (!tui->last_pattern)
		return;
	sheet_fill(&whole, tui, true);
	tui->message = "No line on this page has that text.";
	for (int step = 1; tui->message && step <= whole.count; step++) {
		int line = (page->cursor + step) % whole.count;

		if (strcasestr(whole.lines[1 + line], tui->last_pattern)) {
			page->cursor = line;
			tui->message = NULL;
		}
	}
	sheet_clear(&whole);
}

static void type(struct tui *tui, int key)
{
	GString *pattern = tui->pattern;
	const char *last = g_utf8_find_prev_char(pattern->str, pattern->str + pattern->len);

	tui->typing = key != SCREEN_OPEN && key != SCREEN_BACK;
	if (key == SCREEN_OPEN)
		search(tui);
	else if (key == SCREEN_ERASE)
		g_string_truncate(pattern, last ? last - pattern->str : 0);
	else if (key >= ' ' && key <= UCHAR_MAX)
		g_string_append_c(pattern, key);
}

/* By half a screen, for as long as some line goes on beyond it. */
static void scroll_sideways(struct tui *tui, bool right)
{
	struct page *page = top_page(tui);
	unsigned int step = tui->size.columns / 2, longest = 0;
	struct sheet whole;

	sheet_fill(&whole, tui, true);
	for (char **line = whole.lines; *line; line++)
		longest = MAX(longest, text_width(*line));
	if (!right)
		page->shift -= MIN(page->shift, step);
	else if (page->shift + tui->size.columns < longest)
		page->shift += step;
	sheet_clear(&whole);
	sheet_clear(&tui->sheet);
}

/* Drawing keeps the cursor within what there is. */
static void move(struct tui *tui, int key)
{
	int *cursor = &top_page(tui)->cursor;

	if (key == SCREEN_UP || key == 'k')
		--*cursor;
	else if (key == SCREEN_DOWN || key == 'j')
		++*cursor;
	else if (key == SCREEN_PAGE_UP)
		*cursor -= tui->page_lines;
	else if (key == SCREEN_PAGE_DOWN)
		*cursor += tui->page_lines;
	else if (key == SCREEN_HOME)
		*cursor = 0;
	else if (key == SCREEN_END)
		*cursor = INT_MAX;
}

static bool toggle(struct tui *tui, int key)
{
	static const int pages[][2] = { { 'h', PAGE_HELP },
					{ '?', PAGE_HELP },
					{ 'n', PAGE_NOTES },
					{ 't', PAGE_THREADS },
					{ 'C', PAGE_CPUS } };

	for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
		if (key == pages[i][0]) {
			toggle_page(tui, pages[i][1]);
			return true;
		}
	}
	return false;
}

bool tui_press(struct tui *tui, int key)
{
	tui->message = NULL;
	if (tui->typing) {
		type(tui, key);
		return true;
	}
	if (key == 'p' || key == ' ') {
		tui->paused = tui->setup.live && !tui->paused;
	} else if (key == '/') {
		tui->typing = true;
		g_string_truncate(tui->pattern, 0);
	} else if (key == '<' || key == '>') {
		scroll_sideways(tui, key == '>');
	} else if (key == SCREEN_OPEN) {
		open_line(tui);
	} else if (key == SCREEN_BACK || key == SCREEN_ERASE) {
		go_back_to(tui, tui->depth - 1);
	} else if (!change_rows(tui, key) && !toggle(tui, key)) {
		move(tui, key);
	}
	return key != 'q';
}
