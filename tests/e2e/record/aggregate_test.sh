# shellcheck shell=bash

writes=syscalls:sys_enter_write

# write_bytes COUNT [PROGRAM]: one system call for each.
write_bytes() {
	"${2:-dd}" if=/dev/zero of=/dev/null bs=1 "count=$1" status=none
}
export -f write_bytes

# counts KEY: "VALUE COUNT" for each row of perf.data's first event.
counts() {
	lprof report --format json --sort "$1" | jq -r ".events[0].rows[] | \"\(.$1) \(.samples)\"" | sort
}

start_bystander() {
	set -e
	trap 'kill $(jobs -p) 2>/dev/null || :' EXIT
	cp "$(command -v dd)" bystander
	./bystander if=/dev/zero of=/dev/null bs=1 &
	await_name bystander
}

count_a_command() {
	start_bystander
	lprof record --aggregate=50ms -e $writes "$@" -- bash -c 'write_bytes 30000; write_bytes 20000'
}

# The child starts only once counting has.
count_a_running_process() {
	start_bystander
	(await_sampling && write_bytes 5000 && :) &
	lprof record --aggregate -e $writes -p $!
}

# count_a_cgroup DIRECTORY
count_a_cgroup() {
	start_bystander
	bash -c 'echo $$ >"$1/cgroup.procs"; touch moved; while [[ ! -e perf.data ]]; do sleep 0.01; done
		write_bytes 5000' - "$1" &
	await test -e moved
	lprof record --aggregate -e $writes -G "$1" -- tail -s 0.01 --pid $! -f /dev/null
	wait $!
}

# Without address randomization, the two programs call write() from the same address.
count_across_an_exec() {
	cp "$(command -v bash)" before
	cp before after
	lprof record --aggregate=1h -e $writes -- setarch -R ./before -c \
		'for i in 1 2 3; do echo; done; exec ./after -c "for i in 1 2 3 4 5; do echo; done"' >/dev/null
}

count_beside_another_tracer() {
	start_bystander
	lprof record --aggregate -e $writes -o counted -p $! &
	await_sampling counted
	lprof record -e $writes -- bash -c 'write_bytes 1000'
	kill $!
	wait $!
}

# Prints each lock parent of the dup workload with a tenth of the lock time or more. On a busy
# machine the threads seldom meet, and the locks of interrupts and the scheduler would count too.
main_lock_parents() {
	lprof record --depth 2 -e cpu-clock -F 10000 "$@" -- locks dup -t 2 -n 300000 >/dev/null
	lprof report --only-locks --format json |
		jq -r '.events[0].rows | map(select(.locks | keys_unsorted[0] // "" | test("irq") | not)) |
			(map(.lock_samples) | add) as $all | .[] |
			select(.lock_samples > $all / 10) | .symbol' | sort
}
