# shellcheck shell=bash
# Scenes for the recorder to attach to. Each has a busy bystander, which must not be sampled.

record=(lprof record -e cpu-clock:u)

# Leaves the bystander in $!, and ends all jobs when the shell exits.
start_bystander() {
	set -e
	trap 'kill $(jobs -p) ${stray:-} 2>/dev/null || :' EXIT
	crowd busy bystander 100 &>/dev/null &
	await_name bystander
}

# Too few for every task to have events of its own, so that whole CPUs are sampled instead.
few_descriptors() {
	ulimit -n $((30 + 4 * $(getconf _NPROCESSORS_ONLN)))
	"$@"
}

# Without the right to watch whole CPUs, tasks end up with several copies of an event.
without_perfmon() {
	unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec "$@"' - \
		setpriv --bounding-set -perfmon,-sys_admin "$@"
}

# It exits before its later child gets to work.
family() {
	local itself=$BASHPID
	crowd busy earlier 100 &
	echo $! >child
	await_sampling
	await_work $!
	kill $!
	(await has_exited "$itself" && exec crowd busy later 0.1) &
	exec crowd busy itself 0.1
}

# record_family RECORDER...: the family's pid is the last argument.
record_family() {
	start_bystander
	rm -f perf.data child
	family &
	await test -s child
	await_name earlier "$(<child)"
	"$@" $!
}

find_dup_thread() {
	tid=$(grep -lx locks-dup "/proc/$1"/task/*/comm | tail -1 | cut -d / -f 5)
}

# Prints the thread's id.
record_one_thread() {
	start_bystander
	locks dup -t 2 -d 100 >/dev/null &
	await find_dup_thread $!
	lprof record -t "$tid" -- crowd busy command 0.2
	echo "$tid"
}

record_a_process_on_cpu_1() {
	start_bystander
	taskset -pc 1 $!
	rm perf.data
	(await_sampling && taskset -c 0 crowd busy elsewhere 0.1 && taskset -c 1 crowd busy pinned 0.1) &
	"${record[@]}" -C 1 -p $!
}

# record_cgroup MOUNT NAME: one task leaves the cgroup while it is sampled, and another joins it.
record_cgroup() {
	local group=$1$2 leaver joiner
	start_bystander
	(
		echo $BASHPID >"$group/inner/cgroup.procs"
		await_sampling
		crowd busy brief 0.1
		echo $BASHPID >"$1/cgroup.procs"
		exec crowd busy left 0.1
	) &
	leaver=$!
	crowd busy joined 100 &
	joiner=$!
	await_name joined
	"${record[@]}" --all-cgroups -G "$2" &
	await_sampling
	echo $joiner >"$group/cgroup.procs"
	await_work $joiner
	wait $leaver
	kill $joiner $!
	wait $!
	wait $joiner || :
}

# record_crowd 'ARGUMENTS' [WRAPPER...]: prints how many tasks the crowd had.
record_crowd() {
	start_bystander
	rm -f perf.data out
	# shellcheck disable=SC2086
	await_sampling | crowd $1 >out &
	await test -s out
	"${@:2}" lprof record -e syscalls:sys_enter_getppid -p $!
	tail -1 out
}

own_tasks_only=(setpriv --bounding-set '-perfmon,-sys_admin,-sys_ptrace,-kill')

with_own_tasks_only() {
	"${own_tasks_only[@]}" "$@"
}

# Naming the other user's task is an error, and having it as a descendant is not.
record_parent_of_another_users_task() {
	start_bystander
	"${own_tasks_only[@]}" sh -c 'setpriv --reuid 65534 sleep 100 & echo $! >child
		exec crowd busy itself 100' &
	await_name itself
	stray=$(<child)
	await_name sleep "$stray"
	! with_own_tasks_only "${record[@]}" -p "$!,$stray" true || exit 9
	with_own_tasks_only "${record[@]}" -p $! --duration 0.3
}
