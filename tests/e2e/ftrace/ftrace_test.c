/* `make test-kernels` runs live_ftrace on kernels that allow function tracing. */
#include <unistd.h>

#include "profiler/capture/tracefs.h"
#include "tests/support/shell.h"

static struct tracefs *tracefs;

/* Sets $T to tracefs, which stays unmounted for lprof. Returns whether functions can be traced. */
static bool reach_tracefs(void)
{
	tracefs = tracefs_open(NULL);
	if (!tracefs)
		cr_skip_test("this user may not use tracefs");

	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), tracefs_fd(tracefs));

	g_setenv("T", path, true);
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
	check("function_graph",
	      "status=0; lprof ftrace -T \"$CALLS\" -N '*getitimer' -- bash -c"
	      " 'calls -n 7 getsid; calls -n 3 getitimer; exit 5' >trace 2>errors || status=$?;"
	      "((status == 5)) || die status $status;"
	      "(($(count 'getsid()') == 7)) || die wrong count; lacks getitimer;"
	      "grep -q '^getsid' errors");
}

Test(live_ftrace, a_process_brings_old_and_new_descendants_and_their_end_ends_the_trace)
{
	check("function_graph",
	      "bash -c 'calls getsid thread:getitimer & until [ -e go ]; do sleep 0.1; done;"
	      " calls getpriority &' >>tids & shell=$!; started getitimer;"
	      "trace -p $shell; touch go; wait $shell; sees getsid getitimer;"
	      "started getpriority; kill $(tid getsid); sees getpriority;"
	      "kill $(tid getpriority); wait $lprof; lacks");
}

Test(live_ftrace, no_inherit_takes_new_threads_but_no_children)
{
	check("function", "start -w go getsid thread:getitimer child:getpriority;"
			  "trace --no-inherit -p $(tid getsid); touch go; started getpriority;"
			  "sees getsid getitimer; interrupt; lacks getpriority");
}

Test(live_ftrace, a_thread_comes_without_its_process)
{
	check("function", "start getsid thread:getitimer; started getitimer;"
			  "trace -t $(tid getitimer); sees getitimer; interrupt; lacks getsid");
}

Test(live_ftrace, a_cpu_shows_only_what_runs_there)
{
	if (sh("taskset -c 0 true && taskset -c 1 true").status)
		cr_skip_test("this needs CPUs 0 and 1");
	check("function", "start getsid; taskset -pc 1 $(tid getsid);"
			  "taskset -pc 0 $(tid sched_getscheduler);"
			  "trace -C 1; sees getsid; interrupt; lacks");
}

/* It starts empty, and ends empty: neither may turn the filter off. */
static const char cgroup_script[] =
	"make_cgroup; start -w go getsid child:getpriority; start getitimer;"
	"trace -G ${cgroup##*/}; sleep 0.5; lacks getsid getitimer;"
	"move getsid $cgroup/inner; move getitimer $cgroup; sees getsid getitimer;"
	"touch go; sees getpriority;"
	"move getitimer $cgroup/..; await is_quiet getitimer getsid;"
	"move getitimer $cgroup; sees getitimer;"
	"kill $(tid getsid) $(tid getpriority); move getitimer $cgroup/..; sleep 1;"
	"start sched_getparam; move sched_getparam $cgroup; sees sched_getparam;"
	"is_quiet getitimer sched_getparam; interrupt; lacks";

Test(live_ftrace, functions_follow_tasks_into_and_out_of_a_cgroup)
{
	check("function", cgroup_script);
}

Test(live_ftrace, the_graph_follows_tasks_into_and_out_of_a_cgroup)
{
	check("function_graph", cgroup_script);
}

Test(live_ftrace, the_graph_starts_at_its_function_and_stops_at_its_depth)
{
	check("function_graph",
	      "lprof ftrace --graph-funcs '*_sys_getsid' --graph-depth 2 --graph-opts noirqs"
	      " -T '*_sys_getsid,find_task_by_vpid,security_task_getsid,vfs_read'"
	      " -- calls -n 3 getsid >trace 2>errors;"
	      "grep -qE '[|]  [a-z0-9_]*_sys_getsid[(][)]' trace || die no root;"
	      "! grep -E 'vfs_read|[|]      ' trace >&2 || die too much");
}

Test(live_ftrace, ctrl_c_puts_back_settings_that_were_there_before)
{
	check("function_graph",
	      "undo='echo 0 >$T/max_graph_depth; echo >$T/set_ftrace_filter; : >$T/set_ftrace_pid';"
	      "echo 9 >$T/max_graph_depth; echo vfs_write >$T/set_ftrace_filter;"
	      "echo 1 >$T/set_ftrace_pid; settings >before; start getsid;"
	      "trace -p $(tid getsid) --graph-opts depth=2,verbose; sees getsid; interrupt; lacks");
}

Test(live_ftrace, the_next_run_clears_what_a_killed_one_left)
{
	check("function_graph",
	      "start getsid; trace -p $(tid getsid) --graph-depth 2; kill -KILL $lprof;"
	      "wait $lprof || true; ! cmp -s before <(settings) || die nothing was left;"
	      "lprof ftrace --tracer function -T \"$CALLS\" -- calls -n 1 getsid >trace 2>errors;"
	      "grep -q 'killed lprof' errors || die no word of it");
}

Test(live_ftrace, another_users_trace_is_left_alone)
{
	check("function",
	      "undo='echo nop >$T/current_tracer; echo >$T/set_ftrace_filter';"
	      "echo '*_sys_sched_getscheduler' >$T/set_ftrace_filter;"
	      "echo function_graph >$T/current_tracer; settings >before;"
	      "await grep -q sched_getscheduler $T/trace; first=$(grep -m 1 getscheduler $T/trace);"
	      "! lprof ftrace --graph-depth 1 -- true 2>errors || die it went ahead;"
	      "grep -q 'another trace' errors || die no reason;"
	      "start getsid; trace -p $(tid getsid); sees getsid; interrupt; lacks;"
	      "[[ $(grep -m 1 getscheduler $T/trace) == \"$first\" ]] || die its events are gone");
}

/* lprof writes the trace, so tracing itself would feed back without end. */
Test(live_ftrace, lprof_leaves_itself_out_in_a_pid_namespace_too)
{
	check("function",
	      "run() { unshare --pid --fork lprof ftrace --tracer function"
	      " -T '*_sys_getsid,*_sys_poll,*_sys_ppoll' \"$@\" -- calls -n 20 getsid"
	      " >trace 2>errors; };"
	      "run -a; (($(count getsid) == 20)) || die wrong count;"
	      "! grep ' lprof-[0-9]' trace >&2 || die lprof traced itself;"
	      "run -a --include-self; grep -q ' lprof-[0-9]' trace || die lprof is missing");
}

Test(live_ftrace, in_a_pid_namespace_a_command_is_traced_and_a_pid_is_refused)
{
	check("function",
	      "unshare --pid --fork lprof ftrace --tracer function -T \"$CALLS\""
	      " -- calls -n 20 getsid >trace 2>errors;"
	      "(($(count getsid) == 20)) || die wrong count; lacks;"
	      "! unshare --pid --fork --mount-proc bash -c 'lprof ftrace -p 1; exit' 2>errors ||"
	      " die it went ahead; grep -q 'on the host' errors || die no remedy");
}

Test(live_ftrace, an_unknown_function_is_an_error_and_the_command_never_runs)
{
	check("function_graph",
	      "! lprof ftrace -T vfs_read,no_such_thing -- touch ran 2>errors || die it went ahead;"
	      "grep -q \"matches 'no_such_thing'\" errors || die no reason; [[ ! -e ran ]];"
	      "[[ $(lprof ftrace -F 'vfs_rea[d]') == vfs_read ]]");
}

Test(live_ftrace, funcs_takes_the_lists_and_modules_that_the_filters_take)
{
	check("function", "[[ $(lprof ftrace -F 'vfs_read,vfs_writ[e]' | sort | xargs) == "
			  "'vfs_read vfs_write' ]];"
			  "! lprof ftrace -F 'vfs_read:mod:*' 2>errors || die it is in no module");
}

Test(live_ftrace, nograph_funcs_a_threshold_and_a_buffer_size_apply)
{
	check("function_graph",
	      "run() { lprof ftrace -T \"$CALLS\" \"$@\" -- calls -n 3 getsid thread:getitimer"
	      " >trace 2>errors; };"
	      "run -m 64K -g '*_sys_getitimer'; has_more getsid 0 || die no calls; lacks getitimer;"
	      "run --graph-opts thresh=60000000; lacks getsid getitimer");
}

Test(live_ftrace, a_buffer_that_is_too_large_is_named_as_the_cause)
{
	check("function",
	      "! lprof ftrace --tracer function -m 99999G -- true 2>errors || die it went ahead;"
	      "grep -q 'smaller --buffer-size' errors || die no remedy");
}

Test(live_ftrace, a_reader_that_leaves_ends_the_trace)
{
	check("function", "lprof ftrace --tracer function -T \"$CALLS\" -a -- sleep 200 2>errors |"
			  " head -n 1 >trace; has_more sched_getscheduler 0; ((SECONDS < 200))");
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
		{ "-m 16", "--buffer-size" },
		{ "-F a b", "one glob" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct outcome outcome = sh("lprof ftrace %s", cases[i][0]);

		cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
		assert_contains(outcome.err, cases[i][1]);
	}
}
