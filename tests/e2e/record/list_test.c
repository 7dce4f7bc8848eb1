#include "tests/support/shell.h"

Test(list, a_kind_an_alias_or_a_part_of_a_name_picks_events)
{
	const char *software = sh_ok("lprof list SW");

	assert_contains(software, "cpu-clock");
	assert_lacks(software, "tracepoint");
	cr_assert_str_eq(sh_ok("lprof list --raw-dump '*-clock'"), "cpu-clock\ntask-clock\n");
	cr_assert_str_eq(sh_ok("lprof list --raw-dump 'c[s]'"), "context-switches\n");
	cr_assert_str_eq(sh_ok("lprof list --raw-dump Task-Clo"), "task-clock\n");
}

Test(list, no_match_is_an_error)
{
	struct outcome outcome = sh("lprof list no-such-event");

	cr_assert_eq(outcome.status, 1);
	cr_assert_str_empty(outcome.out);
}

Test(list, it_has_just_the_tracepoints_that_the_kernel_has_and_mounts_nothing)
{
	need_tracefs();
	sh_ok("before=$(grep -c tracefs /proc/mounts); lprof list --raw-dump tracepoint >ours &&"
	      "[[ $(grep -c tracefs /proc/mounts) == $before ]]");
	cr_assert_str_empty(
		sh_ok("comm -3 <(sort ours) <(sort -u %s/available_events)", need_tracefs()));
}

Test(list, record_takes_what_it_lists)
{
	need_kernel_sampling();
	need_tracefs();
	sh_ok("lprof record -e $(lprof list --raw-dump sw sched:sched_switch | paste -sd ,) true");
}
