/* What `lprof top` shows of a monitor: plain snapshots, or a screen that keys change. */
#pragma once

#include "profiler/report/print.h"
#include "profiler/tui/monitor.h"
#include "profiler/tui/screen.h"

/* The profile keys of the orders that the sort key steps through. */
#define TOP_KEYS (KEY_COMM | KEY_PID | KEY_CPU | KEY_LOCKNAME)

enum top_page {
	TOP_ROWS,
	TOP_CALLERS,
	TOP_NOTES,
	TOP_HELP,
};

/* Set the first four members, and leave the rest zero. */
typedef struct top {
	struct monitor *monitor; /* borrowed, as are the notes */
	GPtrArray *notes;
	struct report_options options;
	struct report_view view;

	struct report *report; /* NULL until the first interval has ended */
	struct sort_order first_sort;
	enum top_page page;
	bool paused;
	unsigned int event;
	int cursor; /* the selected row */
	int scroll; /* the first line that the other pages show */
	int page_lines;
	union attribute_value opened[SORT_MAX]; /* the row whose callers are shown */
} Top;

void top_clear(struct top *top);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

/** Ends the monitor's interval and, unless paused, takes its figures. */
void top_turn(struct top *top);

/** After top_turn(). */
void top_print(const struct top *top, FILE *out);

/** Takes a key from screen_key(). False if it asks to quit. */
bool top_press(struct top *top, int key);
void top_draw(struct top *top, Screen *screen);

/** The chosen event, or NULL while there is none. */
const struct report_event *top_event(const struct top *top);
/** The rows that the list has. */
int top_row_count(const struct top *top);
