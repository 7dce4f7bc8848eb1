#include "tests/support/fake_recording.h"
#include "tests/support/tmux.h"

static void save(void)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_comm(fake, 100, 100, "alpha");
	fake_comm(fake, 200, 200, "beta");
	fake_sample(fake, .stack = "_raw_spin_lock alloc_fd do_dup entry", .repeat = 50);
	fake_sample(fake, .stack = "memcpy do_read entry", .repeat = 30, .pid = 200);
	fake_sample(fake, .stack = "osq_lock mutex_lock pipe_read entry", .repeat = 20, .pid = 200,
		    .cpu = 1);
	fake_save(fake, "perf.data");
}

Test(browse, keys_switch_the_rows_and_a_search_leads_to_a_rows_callers)
{
	save();
	tmux_start("lprof report --tui");
	tmux_await("50.00% .* _raw_spin_lock");
	tmux_press("l c");
	tmux_await("20.00% .* pipe_read");
	tmux_press("/ M E M x BSpace Enter Enter");
	tmux_await("memcpy\n(.|\n)*do_read");
	tmux_press("Enter");
	tmux_await("There is no code to show.(.|\n)*vmlinux");
	tmux_press("Left Left / n o n e Enter");
	tmux_await("No line on this page has that text");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(browse, it_narrows_to_a_thread_and_a_cpu_and_back)
{
	save();
	tmux_start("lprof report --tui");
	tmux_await("q quit");
	tmux_press("t / b e t a Enter Enter");
	assert_lacks(tmux_await("only thread 200(.|\n)*60.00% .* memcpy"), "_raw_spin_lock");
	tmux_press("C Down Enter");
	tmux_await("only thread 200  only CPU 1(.|\n)*100.00% .* osq_lock");
	tmux_press("u");
	assert_lacks(tmux_await("50.00% .* _raw_spin_lock"), "only");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(browse, another_sort_drops_the_fields_that_it_lacks)
{
	save();
	tmux_start("lprof report --tui -F overhead,cpu");
	tmux_await("Overhead +CPU$");
	tmux_press("s");
	tmux_await("Overhead +Object$");
	tmux_press("e");
	tmux_await("There is no other event");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(browse, a_name_that_is_cut_short_can_be_found_and_scrolled_to)
{
	g_autoptr(FakeRecording) fake = fake_create();
	g_autofree char *start = g_strnfill(120, 'a'), *name = g_strconcat(start, "_tail", NULL);

	fake_sample(fake, .stack = "memcpy", .repeat = 3);
	fake_sample(fake, .stack = name);
	fake_save(fake, "perf.data");
	tmux_start("lprof report --tui");
	assert_lacks(tmux_await("q quit"), "_tail");
	tmux_press("/ t a i l Enter Enter");
	assert_lacks(tmux_await("Esc back"), "memcpy");
	tmux_press("'>' '>'");
	tmux_await("a_tail");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(browse, locks_obeys_its_limit_and_refuses_an_unknown_event)
{
	save();
	tmux_start("lprof locks --tui -e nope; lprof locks --tui --percent-limit 30");
	assert_lacks(tmux_await("in alloc_fd(.|\n)*q quit"), "pipe_read");
	tmux_press("q");
	tmux_await("no event nope; the events are cpu-clock");
	assert_ends_with_the_terminal_restored(0);
}

Test(browse, it_says_what_the_samples_cannot_show)
{
	g_autoptr(FakeRecording) fake = fake_create();

	fake_event_attr(fake, "lock:contention_begin",
			(struct perf_event_attr){ .sample_period = 1,
						  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
								 PERF_SAMPLE_TIME });
	fake_sample(fake, .stack = "memcpy");
	fake_save(fake, "perf.data");
	tmux_start("lprof report --tui");
	tmux_await("q quit");
	tmux_press("C");
	tmux_await("do not say which CPU");
	tmux_press("n");
	tmux_await("Lock waits are only counted here");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}

Test(browse, off_a_terminal_it_is_refused)
{
	save();
	assert_contains(sh("lprof report --tui").err, "needs a terminal");
	cr_assert_eq(sh("lprof locks --tui").status, 2);
}

Test(live_browse, a_lock_opens_to_its_holders_their_callers_and_the_code)
{
	need_lock_names();
	need_two_cpus();
	tmux_start("lprof locks --tui -- holder_spin cloexec 1");
	tmux_await("Lock +Kind(.|\n)*files_struct.file_lock");
	tmux_press("Home End / f i l e _ l o c k Enter Enter");
	tmux_await("Blocks(.|\n)*^waits (.|\n)*^holds .*close_range");
	tmux_press("Home / a l l o c _ f d Enter Enter");
	tmux_await("alloc_fd .*: files_struct.file_lock(.|\n)*called from(.|\n)*sys_");
	tmux_press("Enter");
	tmux_await("^alloc_fd: its own samples(.|\n)*% +ffff[0-9a-f]+ .*\\+0x");
	/* The recording does not hold this one's code. */
	tmux_press("Left / d o _ s y s c a l l Enter Enter");
	tmux_await("^do_syscall_64 and its calls, in chains with alloc_fd(.|\n)*% +ffff");
	tmux_press("Left Left Home / h o l d s Enter Enter Enter");
	tmux_await("and its calls, while it holds files_struct.file_lock");
	tmux_press("L");
	tmux_await("Own +Lock +Spin");
	tmux_press("q");
	assert_ends_with_the_terminal_restored(0);
}
