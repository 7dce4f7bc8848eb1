/* The whole terminal, as lines of text and a queue of keys. There is one at a time. */
#pragma once

#include "symbols/error.h"

/* Other keys are their characters. */
enum screen_key {
	SCREEN_NO_KEY = -1,
	SCREEN_UP = 0x1000,
	SCREEN_DOWN,
	SCREEN_PAGE_UP,
	SCREEN_PAGE_DOWN,
	SCREEN_HOME,
	SCREEN_END,
	SCREEN_OPEN, /* Enter, or right */
	SCREEN_BACK, /* Escape, or left */
	SCREEN_ERASE,
	SCREEN_RESIZED,
};

enum screen_style {
	SCREEN_PLAIN,
	SCREEN_BOLD,
	SCREEN_REVERSE,
};

struct screen_size {
	int rows, columns;
};

typedef struct terminal_screen Screen;

/** Call it before starting threads: it blocks the terminal's signals, but in screen_key(). */
Screen *screen_create(GError **error);
/** Puts the terminal back as it was. */
void screen_destroy(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_destroy)

/** The next key, without waiting for one. */
int screen_key(Screen *screen);
struct screen_size screen_size(const Screen *screen);

/** Draws safe text, cut at the right edge, and clears all below it. Draw from the top down. */
void screen_line(Screen *screen, int row, const char *text, enum screen_style style);
void screen_show(Screen *screen);
