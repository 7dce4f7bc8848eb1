#include <signal.h>

#include "tests/support/tmux.h"

TestSuite(live_top, .init = need_kernel_sampling);

Test(live_top, keys_change_the_view_of_a_paused_interval)
{
	tmux_start("lprof top -e cpu-clock -d 300ms -- locks dup -t 2 -d 100");
	tmux_await("^Overhead .*(.|\n)*spin_lock");
	tmux_press("p");

	const char *paused = tmux_await("PAUSED");

	g_usleep(700000); /* Two refreshes must not happen, which no condition can show. */
	cr_assert_str_eq(tmux_await("PAUSED"), paused);

	tmux_press("l");
	assert_lacks(tmux_await("Spin +Acquire +Release"), " _raw_spin_lock\n");
	tmux_press("c");
	tmux_await("Lock time \\(spin,sleep\\)");
	tmux_press("s");
	tmux_await("Command\n.* locks-dup$");
	tmux_press("s s s s o");
	tmux_await("by lock time(.|\n)*Symbol\n.*_fd");
	tmux_press("Enter");
	tmux_await("via .*spin(.|\n)*sys_(dup|close)");
	tmux_press("Escape");
	tmux_await("Enter callers");
	tmux_press("h");
	tmux_await("^Keys$");
	tmux_press("h p");
	tmux_await("\\Alprof top: [^P\n]*$");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(live_top, follows_a_resize_and_answers_keys_while_no_samples_come)
{
	tmux_start("sleep 100 & lprof top -d 100ms -p $!; kill $!");
	tmux_await("No samples in this interval");
	sh_ok(TMUX "resize-window -x 40 -y 12");
	tmux_await("\\A(.*\n){11}h help");
	sh_ok(TMUX "resize-window -x 2 -y 1");
	tmux_press("Enter Down End PageUp n l s e");
	sh_ok(TMUX "resize-window -x 120 -y 40");
	tmux_await("\\A(.*\n){39}h help.*notes");
	tmux_press("h");
	tmux_await("^Keys$");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(live_top, a_thread_name_cannot_send_escapes_and_e_changes_the_event)
{
	tmux_start("lprof top -d 200ms -s comm -e cpu-clock,page-faults -- "
		   "crowd busy \"$(printf \"\\033[2J<b>\")\" 100");
	tmux_await("^cpu-clock(.|\n)* \\\\x1b\\[2J<b>$");
	tmux_press("e");
	tmux_await("^page-faults");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(live_top, an_interrupt_restores_the_terminal)
{
	tmux_start("trap : INT; lprof top");
	tmux_await("q quit");
	tmux_press("C-c");
	assert_ends_with_the_terminal_restored(0);
}

Test(live_top, a_fatal_signal_restores_the_terminal)
{
	/* SIGBUS is how a mapped file fails, which is an error. */
	static const int cases[][2] = { { SIGABRT, 128 + SIGABRT }, { SIGBUS, 1 }, { SIGQUIT, 0 } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		tmux_start("ulimit -c 0; sh -c \"echo \\$\\$ >pid; exec lprof top -F 99\"");
		tmux_await("q quit");
		sh_ok("kill -%d $(cat pid)", cases[i][0]);
		assert_ends_with_the_terminal_restored(cases[i][1]);
		sh_ok("rm -f socket");
	}
}

Test(live_top, an_unknown_terminal_gets_the_remedy)
{
	/* ncurses leaks when it fails to start. */
	tmux_start("ASAN_OPTIONS=detect_leaks=0 TERM=no-such-terminal lprof top");
	tmux_await("TERM=no-such-terminal; set TERM, or use --stdio\nstatus 1");
	sh_ok(TMUX "kill-server");
}

Test(live_top, a_command_that_fails_behind_the_screen_is_pointed_out)
{
	tmux_start("lprof top -- sh -c \"exit 7\"");
	tmux_await("ended with status 7; with --stdio .*\nstatus 7");
	sh_ok(TMUX "kill-server");
}

Test(live_top, off_a_terminal_it_prints_plain_snapshots)
{
	sh_ok("lprof top --only-locks -d 300ms --iterations 3 -- locks dup -t 2 -d 100 >out");
	cr_assert_str_eq(sh_ok("grep -c '^lprof top: ' out"), "3\n");
	assert_contains(sh_ok("cat out"), "alloc_fd");
	assert_lacks(sh_ok("cat out"), "\033");
}

Test(live_top, a_brief_command_gets_one_snapshot_and_gives_its_status)
{
	struct outcome outcome =
		sh("lprof top -d 1h -s comm -- sh -c 'locks dup -t 1 -n 100000; exit 7'");

	cr_assert_eq(outcome.status, 7);
	assert_contains(outcome.out, "locks-dup");
	assert_lacks(outcome.out, "operations");
}

Test(live_top, it_ends_quietly_when_its_reader_does)
{
	struct outcome outcome = sh("lprof top -e cpu-clock:k -d 100ms | head -1");

	cr_assert_eq(outcome.status, 128 + SIGPIPE);
	assert_lacks(outcome.err, "cannot write");
}

Test(live_top, a_failure_of_the_reader_ends_it_with_one_error)
{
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
