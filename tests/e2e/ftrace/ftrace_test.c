/* `make test-kernels` runs live_ftrace on kernels that allow function tracing. */
#include "tests/support/shell.h"

/* Sets $T to tracefs, which stays unmounted for lprof. Returns whether functions can be traced. */
static bool reach_tracefs(void)
{
	g_setenv("T", need_tracefs(), true);
	return !sh("head -c 1 $T/available_filter_functions").status;
}

/* The script has the functions of ftrace.sh, and must leave ftrace as it found it. */
static void check(const char *tracer, const char *script)
{
	if (!reach_tracefs())
		cr_skip_test("this kernel does not allow function tracing");
	sh_ok("TRACER=%s; . \"$ROOT/tests/e2e/ftrace/ftrace.sh\"; %s; unchanged", tracer, script);
}

Test(live_ftrace, a_command_is_traced_with_its_children_and_gives_its_status)
{
	check("function_graph", "command_with_children");
}

Test(live_ftrace, a_process_brings_old_and_new_descendants_and_their_end_ends_the_trace)
{
	check("function_graph", "old_and_new_descendants");
}

Test(live_ftrace, no_inherit_takes_new_threads_but_no_children)
{
	check("function", "new_thread_and_child");
}

Test(live_ftrace, a_thread_comes_without_its_process)
{
	check("function", "one_thread");
}

Test(live_ftrace, a_cpu_shows_only_what_runs_there)
{
	need_two_cpus();
	check("function", "one_cpu");
}

Test(live_ftrace, functions_follow_tasks_into_and_out_of_a_cgroup)
{
	check("function", "changing_cgroup");
}

Test(live_ftrace, the_graph_follows_tasks_into_and_out_of_a_cgroup)
{
	check("function_graph", "changing_cgroup");
}

Test(live_ftrace, the_graph_starts_at_its_function_and_stops_at_its_depth)
{
	check("function_graph", "graph_of_one_function");
}

Test(live_ftrace, ctrl_c_puts_back_settings_that_were_there_before)
{
	check("function_graph", "earlier_settings");
}

Test(live_ftrace, the_next_run_clears_what_a_killed_one_left)
{
	check("function_graph", "killed_lprof");
}

Test(live_ftrace, another_users_trace_is_left_alone)
{
	check("function", "another_trace");
}

/* lprof writes the trace, so tracing itself would feed back without end. */
Test(live_ftrace, lprof_leaves_itself_out_in_a_pid_namespace_too)
{
	check("function", "whole_system_in_a_namespace");
}

Test(live_ftrace, in_a_pid_namespace_a_command_is_traced_and_a_pid_is_refused)
{
	check("function", "tasks_in_a_namespace");
}

Test(live_ftrace, an_unknown_function_is_an_error_and_the_command_never_runs)
{
	check("function_graph", "unknown_function");
}

Test(live_ftrace, funcs_takes_the_lists_and_modules_that_the_filters_take)
{
	check("function", "function_lists");
}

Test(live_ftrace, nograph_funcs_a_threshold_and_a_buffer_size_apply)
{
	check("function_graph", "graph_limits");
}

Test(live_ftrace, graph_opts_apply_also_where_each_instance_has_its_own)
{
	check("function_graph", "graph_options");
}

Test(live_ftrace, func_opts_give_the_stack_of_each_call)
{
	check("function", "stack_of_each_call");
}

Test(live_ftrace, nothing_is_traced_before_the_delay_is_over)
{
	check("function", "delays");
}

Test(live_ftrace, a_buffer_that_is_too_large_is_named_as_the_cause)
{
	check("function",
	      "refused 'smaller --buffer-size' lprof ftrace --tracer function -m 99999G -- true");
}

Test(live_ftrace, a_reader_that_leaves_ends_the_trace)
{
	check("function", "reader_that_leaves");
}

Test(ftrace, a_kernel_that_refuses_gets_a_clear_error)
{
	if (reach_tracefs())
		cr_skip_test("this kernel allows function tracing");

	struct outcome outcome = sh("lprof ftrace -- touch ran");

	cr_assert_eq(outcome.status, 1);
	assert_contains(outcome.err, "this kernel");
	cr_assert_str_empty(outcome.out);
	sh_ok("[[ ! -e ran ]] && ! ls $T/instances | grep lprof");
}

Test(ftrace, wrong_usage_is_refused_before_the_kernel_is_touched)
{
	static const char *const cases[][2] = {
		{ "-t function", "--tid" },
		{ "--tracer blk", "function or function_graph" },
		{ "-T vfs_read:traceoff", "--trace-funcs" },
		{ "-T ''", "--trace-funcs" },
		{ "-N a,,b", "--notrace-funcs" },
		{ "--tracer function --graph-depth 2", "function_graph" },
		{ "--graph-opts depth=0", "depth=" },
		{ "--graph-opts deep", "nosleep-time" },
		{ "--func-opts deep", "call-graph" },
		{ "--func-opts call-graph", "-T" },
		{ "--func-opts irq-info --graph-depth 2", "--tracer function" },
		{ "-m 16", "--buffer-size" },
		{ "-F a b", "one glob" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof ftrace %s", cases[i][0]);

		cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
		assert_contains(outcome.err, cases[i][1]);
	}
}
