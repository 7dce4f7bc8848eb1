#include "profiler/tui/screen.h"

#include <ncurses.h>
#include <signal.h>

#include "profiler/output/terminal.h"

#define ESCAPE '\033'
#define DELETE '\177'
#define ESCAPE_WAIT_MS 25
#define CONTROL(letter) ((letter) - '@')

struct terminal_screen {
	SCREEN *terminal;
	WINDOW *window;
	/* The handlers of ncurses must neither run on another thread nor interrupt a read. */
	sigset_t signals;
};

/* For an end that endwin() never sees. */
static void remember_terminal(void)
{
	static const char *const resets[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	g_autoptr(GString) codes = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(resets); i++)
		g_string_append(codes, tigetstr(resets[i]) ?: "");
	reset_shell_mode();
	terminal_remember(codes->str);
	reset_prog_mode();
}

Screen *screen_create(GError **error)
{
	SCREEN *terminal = newterm(NULL, stdout, stdin);

	if (!terminal) {
		fail(error, "there is no terminfo entry for TERM=%s; set TERM, or use --stdio",
		     g_getenv("TERM") ?: "");
		return NULL;
	}

	Screen *screen = g_new(Screen, 1);

	screen->terminal = terminal;
	screen->window = stdscr;
	sigemptyset(&screen->signals);
	sigaddset(&screen->signals, SIGWINCH);
	sigaddset(&screen->signals, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &screen->signals, NULL);

	remember_terminal();
	cbreak();
	noecho();
	curs_set(0);
	set_escdelay(ESCAPE_WAIT_MS);
	keypad(screen->window, true);
	nodelay(screen->window, true);
	return screen;
}

void screen_destroy(Screen *screen)
{
	endwin();
	terminal_remember(NULL);
	delscreen(screen->terminal);
	signal(SIGWINCH, SIG_DFL);
	signal(SIGTSTP, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &screen->signals, NULL);
	g_free(screen);
}

int screen_key(Screen *screen)
{
	static const int keys[][2] = {
		{ ERR, SCREEN_NO_KEY },		 { KEY_UP, SCREEN_UP },
		{ KEY_DOWN, SCREEN_DOWN },	 { KEY_PPAGE, SCREEN_PAGE_UP },
		{ KEY_NPAGE, SCREEN_PAGE_DOWN }, { KEY_HOME, SCREEN_HOME },
		{ KEY_END, SCREEN_END },	 { KEY_RIGHT, SCREEN_OPEN },
		{ KEY_ENTER, SCREEN_OPEN },	 { '\n', SCREEN_OPEN },
		{ KEY_LEFT, SCREEN_BACK },	 { KEY_BACKSPACE, SCREEN_ERASE },
		{ DELETE, SCREEN_ERASE },	 { CONTROL('H'), SCREEN_ERASE },
		{ ESCAPE, SCREEN_BACK },	 { KEY_RESIZE, SCREEN_RESIZED },
	};

	pthread_sigmask(SIG_UNBLOCK, &screen->signals, NULL);
	int key = wgetch(screen->window);
	pthread_sigmask(SIG_BLOCK, &screen->signals, NULL);

	if (key == CONTROL('L'))
		clearok(screen->window, true);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (keys[i][0] == key)
			return keys[i][1];
	}
	return key;
}

struct screen_size screen_size(const Screen *screen)
{
	return (struct screen_size){ getmaxy(screen->window), getmaxx(screen->window) };
}

void screen_line(Screen *screen, int row, const char *text, enum screen_style style)
{
	static const attr_t attributes[] = { A_NORMAL, A_BOLD, A_REVERSE };

	if (wmove(screen->window, row, 0) == ERR)
		return;
	wclrtobot(screen->window);
	waddstr(screen->window, text);
	mvwchgat(screen->window, row, 0, -1, attributes[style], 0, NULL);
	if (wmove(screen->window, row + 1, 0) != ERR)
		wclrtobot(screen->window);
}

void screen_show(Screen *screen)
{
	wrefresh(screen->window);
}
