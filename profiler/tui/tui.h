/* Profiles as pages in a terminal, each row of which opens the next: for top and for --tui. */
#pragma once

#include "profiler/report/print.h"
#include "profiler/tui/screen.h"

/* What it points to is borrowed. */
struct tui_setup {
	const GPtrArray *profiles; /* made with tui_needs(); empty while there are none yet */
	struct report_options options;
	struct report_view view;
	const char *event; /* the one to start on, or NULL */
	bool by_lock;	   /* start on the locks, and not on the functions */

	bool live; /* so the profiles are of an interval, and can be paused */
	/* If set, corrects the totals of each report. */
	void (*adjust)(struct report *report, void *context);
	void *context;
};

typedef struct tui Tui;

/** What a profile must keep, so that every key works. @holders is whether it can have those. */
struct profile_options tui_needs(const struct report_options *options, bool holders);

struct tui *tui_create(const struct tui_setup *setup);
void tui_destroy(struct tui *tui);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tui, tui_destroy)

/** Call it when the profiles have changed. */
void tui_refresh(struct tui *tui);

/** Takes a key from screen_key(). False if it asks to quit. */
bool tui_press(struct tui *tui, int key);
bool tui_is_paused(const struct tui *tui);
/** What the keys have made of the options. */
const struct report_options *tui_options(const struct tui *tui);

void tui_draw(struct tui *tui, Screen *screen, const char *title);

/** Fails unless standard input and output are a terminal. */
bool tui_check_terminal(GError **error);

/** Shows finished @profiles until the user quits. Of @setup, .profiles is ignored. */
bool tui_run(const struct tui_setup *setup, const GPtrArray *profiles, GError **error);
/** The same for recordings that are yet to be read. */
bool tui_run_paths(const struct tui_setup *setup, const GPtrArray *paths,
		   const struct recording_options *reading, GError **error);
