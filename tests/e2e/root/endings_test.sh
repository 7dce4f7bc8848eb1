# shellcheck shell=bash

record_at_once() {
	local pids=() pid
	for _ in 1 2 3; do
		capped lprof record -q -e cpu-clock --repeat 3 -o runs -- true &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || return
	done
}

end_target_in_second_run() {
	local target
	crowd busy target 100 &
	target=$!
	capped lprof record -e cpu-clock --repeat 3 -p $target -o runs -- sh -c 'test ! -e runs/run-002.data -a ! -e ran && : >ran || exec sleep 100' &
	await_sampling runs/run-002.data
	kill $target
	wait $!
}

kill_recorder_in_second_run() {
	lprof record -q -e cpu-clock --repeat 1 -o runs -- crowd busy x 0.05
	lprof record -q -e cpu-clock --repeat 1 -o runs -p $$ --duration 100 &
	await_sampling runs/run-002.data
	kill -KILL $!
	wait $! || true
}

without_proc() {
	capped unshare -m sh -c 'mount -t tmpfs none /proc && exec "$@"' - "$@"
}

# Many names for one program, each of which has a debug file that takes a second to rule out.
signal_while_reading_symbols() {
	local i
	echo 'int main(void) { for (volatile long i = 0; i < 3000000; i++); }' |
		cc -g -xc - -Wl,--build-id=none -o prog
	objcopy --only-keep-debug prog prog.debug
	objcopy --strip-all --add-gnu-debuglink=prog.debug prog
	truncate -s 1000M prog.debug
	for i in {1..60}; do
		ln prog "prog$i"
	done
	# shellcheck disable=SC2016
	lprof record -e cpu-clock -- sh -c 'for p in ./prog[0-9]*; do $p; done' &
	await has_opened $! "$PWD/prog.debug"
	kill -TERM $!
	wait $! || true
	rm prog.debug # or a report would read it as often
}

# signal_recorder SIGNAL[,SIGNAL] COMMAND [OPTION...]
signal_recorder() {
	local target signal
	rm -f perf.data
	crowd busy target 100 &
	target=$!
	env --default-signal lprof "${@:2}" -e cpu-clock -p $target -o perf.data &
	await_sampling
	await_work $target
	for signal in ${1//,/ }; do
		kill -"$signal" $!
	done
	wait $!
	set -- $?
	kill $target
	return "$1"
}

is_writing_to_pipe() {
	grep -qs pipe_write "/proc/$1"/task/*/wchan
}

# signal_when_stalled COMMAND [OPTION...]: its standard output is a pipe that is full already.
signal_when_stalled() {
	local target
	mkfifo pipe
	exec 3<>pipe
	dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>/dev/null
	crowd busy target 100 &
	target=$!
	lprof "$@" -p $target >pipe &
	await is_writing_to_pipe $!
	kill $target $!
	wait $!
}

switch_into_fifo() {
	local target
	crowd busy target 100 &
	target=$!
	lprof record -e cpu-clock -p $target --switch-output &
	await_sampling
	await_work $target
	mv perf.data moved
	mkfifo perf.data
	kill -USR2 $!
	wait $!
	set -- $?
	kill $target
	return "$1"
}
