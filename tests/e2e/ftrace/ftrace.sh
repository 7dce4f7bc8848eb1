# shellcheck shell=bash
# Sourced by the scripts in ftrace_test.c. $T is tracefs, and $TRACER the tracer under test.
# A bystander calls sched_getscheduler throughout, and must never be in a trace.
set -eu

# Every call that the workload `calls` can make.
CALLS='*_sys_getsid,*_sys_getpriority,*_sys_getitimer,*_sys_sched_getparam,*_sys_sched_getscheduler'

die() {
	echo "$*" >&2
	tail -n 20 trace errors >&2
	exit 1
}

await() {
	local deadline=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < deadline)) || die "gave up waiting for: $*"
		sleep 0.1
	done
}

tid() {
	sed -n "s/^$1 //p" tids
}

# start CALL [TASK...]: runs `calls`, and waits for its first task.
start() {
	calls "$@" >>tids 2>&1 &
	await grep -q " $!\$" tids
}

started() {
	await grep -q "^$1 " tids
}

# Runs lprof in the background, as $lprof, and waits until it is tracing.
trace() {
	: >errors
	lprof ftrace --tracer "$TRACER" -T "$CALLS" "$@" >trace 2>errors &
	lprof=$!
	await grep -qv warning errors
	grep -q 'tracing;' errors || die "lprof did not start"
}

interrupt() {
	kill -INT "$lprof"
	wait "$lprof"
}

count() {
	grep -c "_sys_$1" trace || true
}

has_more() {
	(($(count "$1") > $2))
}

# Waits until each of these calls has been traced 20 more times.
sees() {
	local call
	for call; do
		await has_more "$call" $(($(count "$call") + 20))
	done
}

lacks() {
	local call
	for call in sched_getscheduler "$@"; do
		(($(count "$call") == 0)) || die "$call is in the trace"
	done
}

# Whether $1 is not traced while 20 calls of $2 are.
is_quiet() {
	local before
	before=$(count "$1")
	sees "$2"
	(($(count "$1") == before))
}

# Makes $cgroup, with the child cgroup "inner".
make_cgroup() {
	cgroup=$(findmnt -n -o TARGET -t cgroup2 | head -n 1)/lprof-test-$$
	mkdir -p "$cgroup/inner"
}

move() {
	tid "$1" >"$2/cgroup.procs"
}

settings() {
	ls "$T/instances"
	(cd "$T" && grep '' current_tracer tracing_on tracing_cpumask tracing_thresh max_graph_depth \
		set_ftrace_{filter,notrace,pid,notrace_pid} set_graph_{function,notrace} trace_options)
}

# What the top-level buffer has, or will have once it is used.
buffer_kb() {
	grep -oE '[0-9]+' "$T/buffer_size_kb" | tail -n 1
}

unchanged() {
	(($(buffer_kb) >= buffer_kb_before)) || die "the top-level buffer has shrunk"
	diff before <(settings) >&2 || die "the settings have changed"
}

clean_up() {
	# shellcheck disable=SC2046
	kill $(cut -d ' ' -f 2 tids) $(jobs -p) 2>/dev/null || true
	wait
	[[ -z ${cgroup:-} ]] || await rmdir "$cgroup/inner" "$cgroup"
	eval "${undo:-}"
}

trap clean_up EXIT
touch tids trace errors
settings >before
buffer_kb_before=$(buffer_kb)
start sched_getscheduler
