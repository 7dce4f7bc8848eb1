#include "tests/support/tmux.h"

#define PATIENCE_S 60

/* The pane's shell waits for a line at the end, and the server ends with it or after a while. */
void tmux_start(const char *command)
{
	need_program("tmux");
	sh_ok("echo 'stty -g >before; echo shell-text; %s; echo \"status $?\"; stty -g >after; "
	      "echo finished; read -t 5' >script",
	      command);
	sh_ok(TMUX "new-session -d -x 110 -y 30 bash script >/dev/null 2>&1");
}

void tmux_press(const char *keys)
{
	sh_ok(TMUX "send-keys %s", keys);
}

const char *tmux_await(const char *pattern)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_S * G_TIME_SPAN_SECOND;

	for (;; g_usleep(20000)) {
		const char *screen = sh_ok(TMUX "capture-pane -p");

		if (g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0))
			return screen;
		if (g_get_monotonic_time() > deadline) {
			sh(TMUX "kill-server");
			cr_assert_fail("the screen never showed /%s/:\n%s", pattern, screen);
		}
	}
}

void assert_ends_with_the_terminal_restored(int status)
{
	const char *screen = tmux_await("finished");
	g_autofree char *line = g_strdup_printf("status %d\n", status);

	sh_ok(TMUX "kill-server");
	assert_contains(screen, "shell-text");
	assert_contains(screen, line);
	assert_lacks(screen, "q quit");
	sh_ok("cmp before after");
}
