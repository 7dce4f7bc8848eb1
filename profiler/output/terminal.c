#include "profiler/output/terminal.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "symbols/error.h"

#define BAR_WIDTH 40

static FILE *pager;
static struct table_style paged_style;

static struct {
	GMutex lock;
	gint64 due_us;
	bool shown;
} progress;

static struct {
	struct termios modes;
	char codes[256];
	bool known;
} original;

static void restore(void)
{
	if (!original.known)
		return;
	(void)!write(STDOUT_FILENO, original.codes, strlen(original.codes));
	tcsetattr(STDOUT_FILENO, TCSANOW, &original.modes);
}

/* The handler has been reset, so the signal then does what it would have done. */
static void restore_and_raise(int signal)
{
	restore();
	raise(signal);
}

static bool is_fatal(int signal)
{
	static const int others[] = {
		SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH
	};
	struct sigaction action;

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		if (signal == others[i])
			return false;
	}
	return !sigaction(signal, NULL, &action) && action.sa_handler == SIG_DFL;
}

void terminal_remember(const char *codes)
{
	struct sigaction action = { .sa_handler = restore_and_raise, .sa_flags = SA_RESETHAND };

	for (int signal = 1; codes && signal < NSIG; signal++) {
		if (is_fatal(signal))
			sigaction(signal, &action, NULL);
	}
	g_strlcpy(original.codes, codes ?: "", sizeof(original.codes));
	original.known = codes && !tcgetattr(STDOUT_FILENO, &original.modes);
}

void terminal_die(const char *message)
{
	restore();
	(void)!write(STDERR_FILENO, message, strlen(message));
	_exit(LPROF_ERROR_FAILED);
}

static void progress_clear(void)
{
	g_mutex_lock(&progress.lock);
	if (progress.shown)
		fputs("\r\033[K", stderr);
	progress.shown = false;
	g_mutex_unlock(&progress.lock);
}

void terminal_progress(uint64_t done, uint64_t total)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress.lock);
	gint64 now_us = g_get_monotonic_time();
	char bar[BAR_WIDTH + 1] = "";

	if (!progress.due_us)
		progress.due_us = isatty(STDERR_FILENO) ? now_us + G_USEC_PER_SEC : G_MAXINT64;
	if (now_us < progress.due_us)
		return;
	progress.due_us = now_us + G_USEC_PER_SEC / 10;
	progress.shown = true;

	if (!total) {
		fprintf(stderr, "\rReading: %s\033[K", format_size(done).text);
		return;
	}
	memset(bar, '#', MIN(done, total) * BAR_WIDTH / total);
	fprintf(stderr, "\rReading [%-*s] %s of %s\033[K", BAR_WIDTH, bar, format_size(done).text,
		format_size(total).text);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	g_autofree char *safe = text_safe(text);

	progress_clear();
	fprintf(stderr, "lprof: %s\n", safe);
}

void say_notes(const GPtrArray *notes)
{
	for (unsigned int i = 0; i < notes->len; i++)
		say("warning: %s", (const char *)notes->pdata[i]);
}

struct table_style terminal_style(void)
{
	const char *no_colour = g_getenv("NO_COLOR");
	struct winsize size;

	progress_clear();
	if (pager)
		return paged_style;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return (struct table_style){ 0 };
	return (struct table_style){
		.width = size.ws_col,
		.colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb"),
	};
}

void terminal_page(void)
{
	g_autofree char *less = g_find_program_in_path("less");
	const char *command = g_getenv("PAGER") ?: less;

	paged_style = terminal_style();
	if (pager || !isatty(STDOUT_FILENO) || !command || !*command)
		return;

	/* Quit if it fits, pass colours, chop long lines and leave the screen as it is. */
	g_setenv("LESS", "FRSX", false);
	fflush(stdout);
	pager = popen(command, "we");
	if (pager)
		dup2(fileno(pager), STDOUT_FILENO);
}

bool terminal_finish(GError **error)
{
	bool written = !fflush(stdout) && !ferror(stdout);

	if (!written)
		fail_errno(error, "cannot write to standard output");
	progress_clear();
	if (pager) {
		dup2(STDERR_FILENO, STDOUT_FILENO); /* lets go of the pipe */
		pclose(g_steal_pointer(&pager));
	}
	return written;
}
