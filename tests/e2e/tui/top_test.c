#include <signal.h>

#include "tests/support/shell.h"

#define TMUX "tmux -S \"$PWD/socket\" -f /dev/null "
#define PATIENCE_S 60

/* The pane's shell waits for a line at the end, and the server ends with it or after a while. */
static void start(const char *command)
{
	need_kernel_sampling();
	need_program("tmux");
	sh_ok("echo 'stty -g >before; echo shell-text; %s; echo \"status $?\"; stty -g >after; "
	      "echo finished; read -t 5' >script",
	      command);
	sh_ok(TMUX "new-session -d -x 110 -y 30 bash script >/dev/null 2>&1");
}

static void press(const char *keys)
{
	sh_ok(TMUX "send-keys %s", keys);
}

/* Returns the screen once @pattern matches it. */
static const char *await(const char *pattern)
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

static void assert_ends_with(int status)
{
	const char *screen = await("finished");
	g_autofree char *line = g_strdup_printf("status %d\n", status);

	sh_ok(TMUX "kill-server");
	assert_contains(screen, "shell-text");
	assert_contains(screen, line);
	assert_lacks(screen, "q quit");
	sh_ok("cmp before after");
}

static void assert_ends_with_the_terminal_restored(void)
{
	assert_ends_with(0);
}

Test(live_top, keys_change_the_view_of_a_paused_interval)
{
	start("lprof top -e cpu-clock -d 300ms -- locks dup -t 2 -d 100");
	await("^Overhead .*(.|\n)*spin_lock");
	press("p");

	const char *paused = await("PAUSED");

	g_usleep(700000); /* Two refreshes must not happen, which no condition can show. */
	cr_assert_str_eq(await("PAUSED"), paused);

	press("l");
	assert_lacks(await("Spin +Acquire +Release"), " _raw_spin_lock\n");
	press("c");
	await("Lock time \\(spin,sleep\\)");
	press("s");
	await("Command\n.* locks-dup$");
	press("s s s s o");
	await("by lock time(.|\n)*Symbol\n.*_fd");
	press("Enter");
	await("via .*spin(.|\n)*sys_(dup|close)");
	press("Escape");
	await("Enter callers");
	press("h");
	await("^Keys$");
	press("h p");
	await("\\Alprof top: [^P\n]*$");
	press("q");
	assert_ends_with_the_terminal_restored();
}

Test(live_top, follows_a_resize_and_answers_keys_while_no_samples_come)
{
	start("sleep 100 & lprof top -d 100ms -p $!; kill $!");
	await("No samples in this interval");
	sh_ok(TMUX "resize-window -x 40 -y 12");
	await("\\A(.*\n){11}h help");
	sh_ok(TMUX "resize-window -x 2 -y 1");
	press("Enter Down End PageUp n l s e");
	sh_ok(TMUX "resize-window -x 120 -y 40");
	await("\\A(.*\n){39}h help.*notes");
	press("h");
	await("^Keys$");
	press("q");
	assert_ends_with_the_terminal_restored();
}

Test(live_top, a_thread_name_cannot_send_escapes_and_e_changes_the_event)
{
	start("lprof top -d 200ms -s comm -e cpu-clock,page-faults -- "
	      "crowd busy \"$(printf \"\\033[2J<b>\")\" 100");
	await("^cpu-clock(.|\n)* \\\\x1b\\[2J<b>$");
	press("e");
	await("^page-faults");
	press("q");
	assert_ends_with_the_terminal_restored();
}

Test(live_top, an_interrupt_restores_the_terminal)
{
	start("trap : INT; lprof top");
	await("q quit");
	press("C-c");
	assert_ends_with_the_terminal_restored();
}

Test(live_top, a_fatal_signal_restores_the_terminal)
{
	/* SIGBUS is how a mapped file fails, which is an error. */
	static const int cases[][2] = { { SIGABRT, 128 + SIGABRT }, { SIGBUS, 1 }, { SIGQUIT, 0 } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		start("ulimit -c 0; sh -c \"echo \\$\\$ >pid; exec lprof top -F 99\"");
		await("q quit");
		sh_ok("kill -%d $(cat pid)", cases[i][0]);
		assert_ends_with(cases[i][1]);
		sh_ok("rm -f socket");
	}
}

Test(live_top, an_unknown_terminal_gets_the_remedy)
{
	/* ncurses leaks when it fails to start. */
	start("ASAN_OPTIONS=detect_leaks=0 TERM=no-such-terminal lprof top");
	await("TERM=no-such-terminal; set TERM, or use --stdio\nstatus 1");
	sh_ok(TMUX "kill-server");
}

Test(live_top, a_command_that_fails_behind_the_screen_is_pointed_out)
{
	start("lprof top -- sh -c \"exit 7\"");
	await("ended with status 7; with --stdio .*\nstatus 7");
	sh_ok(TMUX "kill-server");
}

Test(live_top, off_a_terminal_it_prints_plain_snapshots)
{
	need_kernel_sampling();
	sh_ok("lprof top --only-locks -d 300ms --iterations 3 -- locks dup -t 2 -d 100 >out");
	cr_assert_str_eq(sh_ok("grep -c '^lprof top: ' out"), "3\n");
	assert_contains(sh_ok("cat out"), "alloc_fd");
	assert_lacks(sh_ok("cat out"), "\033");
}

Test(live_top, a_brief_command_gets_one_snapshot_and_gives_its_status)
{
	need_kernel_sampling();

	struct outcome outcome =
		sh("lprof top -d 1h -s comm -- sh -c 'locks dup -t 1 -n 100000; exit 7'");

	cr_assert_eq(outcome.status, 7);
	assert_contains(outcome.out, "locks-dup");
	assert_lacks(outcome.out, "operations");
}

Test(live_top, it_ends_quietly_when_its_reader_does)
{
	need_kernel_sampling();

	struct outcome outcome = sh("lprof top -e cpu-clock:k -d 100ms | head -1");

	cr_assert_eq(outcome.status, 128 + SIGPIPE);
	assert_lacks(outcome.err, "cannot write");
}

Test(live_top, a_failure_of_the_reader_ends_it_with_one_error)
{
	need_kernel_sampling();

	struct outcome outcome = sh("lprof top --kallsyms missing -- locks dup -d 100");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "missing");
	cr_assert_str_empty(outcome.out);
}

Test(top, wrong_options_are_usage_errors)
{
	cr_assert_eq(sh("lprof top -d 0").status, 2);
	cr_assert_eq(sh("lprof top --iterations 0").status, 2);
	assert_contains(sh("lprof top --sort colour").err, "'colour' is not a sort key");
}
