/* The state of `lprof top`, and what each key does to it. */
#include "profiler/tui/top.h"

void top_clear(struct top *top)
{
	g_clear_pointer(&top->report, report_destroy);
}

static void update_report(struct top *top)
{
	top->options.graph = top->page == TOP_CALLERS ? GRAPH_CALLERS : GRAPH_NONE;
	top_clear(top);
	top->report = monitor_report(top->monitor, &top->options);
}

void top_turn(struct top *top)
{
	monitor_turn(top->monitor, !top->paused);
	if (!top->paused)
		update_report(top);
}

const struct report_event *top_event(const struct top *top)
{
	if (!top->report || !top->report->events->len)
		return NULL;
	return top->report->events->pdata[top->event % top->report->events->len];
}

int top_row_count(const struct top *top)
{
	const struct report_event *event = top_event(top);
	unsigned int count = 0;

	while (event && count < event->rows->len &&
	       report_rank(&top->options, event->rows->pdata[count])->samples &&
	       report_shows_row(top->report, event, &top->view, event->rows->pdata[count]))
		count++;
	return count;
}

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
static void next_sort(struct top *top)
{
	static const char *const lists[] = { SORT_DEFAULT, "comm", "pid,comm", "cpu", "dso" };
	struct sort_order orders[G_N_ELEMENTS(lists) + 1];
	unsigned int count = G_N_ELEMENTS(orders), present = count - 1;

	if (!top->first_sort.count)
		top->first_sort = top->options.sort;
	orders[count - 1] = top->first_sort;
	for (unsigned int i = 0; i < G_N_ELEMENTS(lists); i++) {
		sort_order_parse(lists[i], &orders[i], NULL);
		if (sort_equal(&orders[i], &top->first_sort))
			count = G_N_ELEMENTS(lists);
		if (sort_equal(&orders[i], &top->options.sort))
			present = i;
	}
	top->options.sort = orders[(present + 1) % count];
}

/* False if @key is not one that changes what the rows are. */
static bool change_rows(struct top *top, int key)
{
	struct lock_options *locks = &top->options.locks;

	switch (key) {
	case 'l':
		locks->parent = !locks->parent;
		top->options.only_locks = false;
		break;
	case 'o':
		locks->parent = true;
		top->options.only_locks = !top->options.only_locks;
		break;
	case 'c':
		locks->parent = true;
		locks->classes = next_classes(locks->classes);
		break;
	case 's':
		next_sort(top);
		break;
	case 'e':
		top->event++;
		break;
	default:
		return false;
	}
	return true;
}

/* top_draw() keeps the position within what there is. */
static void move(struct top *top, int key)
{
	int *position = top->page == TOP_ROWS ? &top->cursor : &top->scroll;

	if (key == SCREEN_UP || key == 'k')
		--*position;
	else if (key == SCREEN_DOWN || key == 'j')
		++*position;
	else if (key == SCREEN_PAGE_UP)
		*position -= top->page_lines;
	else if (key == SCREEN_PAGE_DOWN)
		*position += top->page_lines;
	else if (key == SCREEN_HOME)
		*position = 0;
	else if (key == SCREEN_END)
		*position = INT_MAX;
}

static void open_callers(struct top *top)
{
	if (top->page != TOP_ROWS || top->cursor >= top_row_count(top))
		return;

	const struct report_row *row = top_event(top)->rows->pdata[top->cursor];

	memcpy(top->opened, row->values, row->key_count * sizeof(*row->values));
	top->page = TOP_CALLERS;
	top->scroll = 0;
	update_report(top);
}

static void toggle_page(struct top *top, enum top_page page)
{
	top->page = top->page == page ? TOP_ROWS : page;
	top->scroll = 0;
}

bool top_press(struct top *top, int key)
{
	if (change_rows(top, key)) {
		top->page = TOP_ROWS;
		top->cursor = 0;
		if (top->report)
			update_report(top);
	} else if (key == 'p' || key == ' ') {
		top->paused = !top->paused;
	} else if (key == 'h' || key == '?') {
		toggle_page(top, TOP_HELP);
	} else if (key == 'n') {
		toggle_page(top, TOP_NOTES);
	} else if (key == SCREEN_OPEN) {
		open_callers(top);
	} else if (key == SCREEN_BACK) {
		top->page = TOP_ROWS;
	} else {
		move(top, key);
	}
	return key != 'q';
}
