# shellcheck shell=bash disable=SC2154,SC2034 # ftrace.sh shares its variables
# The scenes of ftrace_test.c, which run with the functions of ftrace.sh.

# refused PATTERN COMMAND...: the command fails, with a message that matches.
refused() {
	! "${@:2}" 2>errors || die "it went ahead"
	grep -q -- "$1" errors || die "the message lacks '$1'"
}

traced_times() {
	(($(count "$1") == $2)) || die "$1 was not traced $2 times"
}

command_with_children() {
	local status=0
	lprof ftrace -T "$CALLS" -N '*getitimer' -- \
		bash -c 'calls -n 7 getsid; calls -n 3 getitimer; exit 5' >trace 2>errors || status=$?
	((status == 5)) || die "status $status"
	traced_times 'getsid()' 7
	lacks getitimer
	grep -q '^getsid' errors
}

old_and_new_descendants() {
	(
		calls getsid thread:getitimer &
		await test -e go
		calls getpriority &
	) >>tids &
	local shell=$!
	started getitimer
	trace -p $shell
	touch go
	wait $shell
	sees getsid getitimer
	started getpriority
	kill "$(tid getsid)"
	sees getpriority
	kill "$(tid getpriority)"
	wait "$lprof"
	lacks
}

new_thread_and_child() {
	start -w go getsid thread:getitimer child:getpriority
	trace --no-inherit -p "$(tid getsid)"
	touch go
	started getpriority
	sees getsid getitimer
	interrupt
	lacks getpriority
}

one_thread() {
	start getsid thread:getitimer
	started getitimer
	trace -t "$(tid getitimer)"
	sees getitimer
	interrupt
	lacks getsid
}

one_cpu() {
	start getsid
	taskset -pc 1 "$(tid getsid)"
	taskset -pc 0 "$(tid sched_getscheduler)"
	trace -C 1
	sees getsid
	interrupt
	lacks
}

switches() {
	awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$(tid "$1")/status"
}

has_switched() {
	(($(switches "$1") >= $2))
}

# Waits until a task that is not traced has made its call 50 more times. It sleeps after each.
goes_on() {
	await has_switched "$1" $(($(switches "$1") + 50))
}

# The cgroup starts empty, and ends empty: neither may turn the filter off.
changing_cgroup() {
	make_cgroup
	start -w go getsid child:getpriority
	start getitimer
	trace -G "${cgroup##*/}"
	goes_on getitimer
	lacks getsid getitimer

	move getsid "$cgroup/inner"
	move getitimer "$cgroup"
	sees getsid getitimer
	touch go
	sees getpriority
	move getitimer "$cgroup/.."
	await is_quiet getitimer getsid
	move getitimer "$cgroup"
	sees getitimer

	kill "$(tid getsid)" "$(tid getpriority)"
	move getitimer "$cgroup/.."
	goes_on getitimer
	start sched_getparam
	move sched_getparam "$cgroup"
	sees sched_getparam
	is_quiet getitimer sched_getparam
	interrupt
	lacks
}

graph_of_one_function() {
	lprof ftrace --graph-funcs '*_sys_getsid' --graph-depth 2 --graph-opts noirqs \
		-T '*_sys_getsid,find_task_by_vpid,security_task_getsid,vfs_read' \
		-- calls -n 3 getsid >trace 2>errors
	grep -qE '[|]  [a-z0-9_]*_sys_getsid[(][)]' trace || die "no root"
	! grep -E 'vfs_read|[|]      ' trace >&2 || die "too much"
}

earlier_settings() {
	undo="echo 0 >$T/max_graph_depth; echo >$T/set_ftrace_filter; : >$T/set_ftrace_pid"
	echo 9 >"$T/max_graph_depth"
	echo vfs_write >"$T/set_ftrace_filter"
	echo 1 >"$T/set_ftrace_pid"
	settings >before
	start getsid
	trace -p "$(tid getsid)" --graph-opts depth=2,verbose
	sees getsid
	interrupt
	lacks
}

killed_lprof() {
	start getsid
	trace -p "$(tid getsid)" --graph-depth 2
	kill -KILL "$lprof"
	wait "$lprof" || true
	! cmp -s before <(settings) || die "nothing was left"
	lprof ftrace --tracer function -T "$CALLS" -- calls -n 1 getsid >trace 2>errors
	grep -q 'killed lprof' errors || die "no word of it"
}

another_trace() {
	undo="echo nop >$T/current_tracer; echo >$T/set_ftrace_filter"
	echo '*_sys_sched_getscheduler' >"$T/set_ftrace_filter"
	echo function_graph >"$T/current_tracer"
	settings >before
	await grep -q sched_getscheduler "$T/trace"
	first=$(grep -m 1 getscheduler "$T/trace")
	refused 'another trace' lprof ftrace --graph-depth 1 -- true
	start getsid
	trace -p "$(tid getsid)"
	sees getsid
	interrupt
	lacks
	[[ $(grep -m 1 getscheduler "$T/trace") == "$first" ]] || die "its events are gone"
}

trace_polls_in_a_namespace() {
	unshare --pid --fork lprof ftrace --tracer function -T '*_sys_getsid,*_sys_poll,*_sys_ppoll' \
		"$@" -- calls -n 20 getsid >trace 2>errors
}

whole_system_in_a_namespace() {
	trace_polls_in_a_namespace -a
	traced_times getsid 20
	! grep ' lprof-[0-9]' trace >&2 || die "lprof traced itself"
	trace_polls_in_a_namespace -a --include-self
	grep -q ' lprof-[0-9]' trace || die "lprof is missing"
}

tasks_in_a_namespace() {
	unshare --pid --fork lprof ftrace --tracer function -T "$CALLS" -- calls -n 20 getsid >trace 2>errors
	traced_times getsid 20
	lacks
	refused 'on the host' unshare --pid --fork --mount-proc bash -c 'lprof ftrace -p 1; exit'
}

unknown_function() {
	refused "matches 'no_such_thing'" lprof ftrace -T vfs_read,no_such_thing -- touch ran
	[[ ! -e ran ]]
	[[ $(lprof ftrace -F 'vfs_rea[d]') == vfs_read ]]
}

function_lists() {
	[[ $(lprof ftrace -F 'vfs_read,vfs_writ[e]' | sort | xargs) == 'vfs_read vfs_write' ]]
	refused . lprof ftrace -F 'vfs_read:mod:*'
}

trace_two_threads() {
	lprof ftrace -T "$CALLS" "$@" -- calls -n 3 getsid thread:getitimer >trace 2>errors
}

graph_limits() {
	trace_two_threads -m 64K -g '*_sys_getitimer'
	has_more getsid 0 || die "no calls"
	lacks getitimer
	trace_two_threads --graph-opts thresh=60000000
	lacks getsid getitimer
}

graph_options() {
	trace_two_threads --graph-opts verbose
	grep -qE '^ *[0-9]+[.][0-9]+ [|].* calls-[0-9]+ ' trace || die "no time and task"
}

stack_of_each_call() {
	trace_two_threads --func-opts call-graph,irq-info
	grep -q '<stack trace>' trace || die "no stack"
	grep -qE '=> (do_syscall_64|invoke_syscall)' trace || die "no caller"
}

delays() {
	trace_two_threads -D 1h
	lacks getsid getitimer
	grep -q 'before --delay' errors || die "no word of it"
	start getsid
	trace -p "$(tid getsid)" -D 200
	sees getsid
	interrupt
}

reader_that_leaves() {
	lprof ftrace --tracer function -T "$CALLS" -a -- sleep 200 2>errors | head -n 1 >trace
	has_more sched_getscheduler 0
	((SECONDS < 200))
}
