# shellcheck shell=bash

writes=syscalls:sys_enter_write

has_finished() {
	(($(find out -name 'perf.data.2*' | wc -l) >= $1)) && [[ -e out/perf.data ]]
}

# switch_now RECORDER COUNT: until it has finished that many files.
switch_now() {
	kill -USR2 "$1"
	await has_finished "$2"
}

# rows KEYS FILE: "VALUE... COUNT" for each row.
rows() {
	lprof report --format json --sort "$1" -i "$2" |
		jq -r ".events[0].rows[] | [.${1//,/,.}, .samples] | join(\" \")" | sort
}

# A writer that is orphaned at once, and that writes without a pause through three switches.
# Prints its name and how many writes it made.
switch_under_a_writer() {
	set -e
	mkdir out
	mkfifo bytes
	# shellcheck disable=SC2016
	lprof record -e $writes --switch-output -o out/perf.data "$@" -- bash -c \
		'(dd if=bytes of=copy bs=1 status=none & echo $! >writer); exec sleep 100' &
	local recorder=$!
	while [[ ! -e enough ]]; do printf %200s '' && sleep 0.01; done >bytes &
	await test -s copy
	await_sampling out/perf.data
	for count in 1 2 3; do
		await has_grown copy "$(stat -c %s copy)"
		switch_now $recorder $count
	done
	touch enough
	await has_exited "$(<writer)"
	kill $recorder
	wait $recorder || :
	echo "dd $(stat -c %s copy)"
}

has_grown() {
	(($(stat -c %s "$1") > $2))
}

# Records 9000 writes of a process that was running already, in three files.
switch_a_running_process() {
	set -e
	mkdir out
	mkfifo go
	cp "$(command -v dd)" copier
	./copier if=go of=/dev/null bs=1 status=none &
	exec 3>go
	lprof record -e $writes --switch-output -o out/perf.data "$@" -p $! 3>&- &
	await_sampling out/perf.data
	for count in 1 2; do
		printf %3000s '' >&3
		switch_now $! $count
	done
	printf %3000s '' >&3
	exec 3>&-
	wait $!
}

# Prints the costliest lock of each of two files.
first_locks_of_two_files() {
	set -e
	mkdir out
	lprof record --depth 2 -F 10000 --switch-output -o out/perf.data "$@" -- locks dup -t 2 -d 100 &
	await_sampling out/perf.data
	await pgrep -P $! -x locks >workload
	await_work "$(<workload)"
	switch_now $! 1
	await_work "$(<workload)"
	kill $!
	wait $! || :
	for file in out/*; do
		lprof locks --format json -i "$file" | jq -r '.locks[0].lockname'
	done
}

keep_two_files() {
	set -e
	mkdir out
	touch out/perf.data.1999123123595999
	lprof record -e cpu-clock:u --switch-output=100ms --switch-max-files 2 -o out/perf.data 2>said &
	await awk '/samples?,/ { count++ } END { exit count < 4 }' said
	kill $!
	wait $!
}

switch_by_size() {
	set -e
	mkdir out
	lprof record -e $writes --switch-output=64K -o out/perf.data -- dd if=/dev/zero of=/dev/null bs=1M &
	await has_finished 2
	kill $!
	wait $! || :
}

has_samples() {
	lprof script -i out/perf.data 2>/dev/null | grep "$1" >/dev/null
}

# Each program overfills the ring, and the first one has exited long before the signal.
overwrite_three_programs() {
	set -e
	mkdir out
	for name in first second third; do
		cp "$(command -v dd)" $name
	done
	mkfifo go
	# shellcheck disable=SC2016
	taskset -c 0 lprof record -e $writes --overwrite -m 8 -o out/perf.data "$@" -- bash -c \
		'run() { "./$1" if=/dev/zero of=/dev/null bs=1 count=5000 status=none; }
		run first; run second; kill -USR2 $PPID; read -r <go; run third' &
	await_sampling out/perf.data
	if (($#)); then await has_finished 1; else await has_samples second; fi
	echo >go
	wait $!
}

# The example unit's own command lines, in this folder, with a reload and then a stop.
unit_lines() {
	sed -e ':a; /\\$/ { N; s/\\\n//; ba }' "$ROOT/scripts/install/lprof.service" |
		sed -n "s/^$1=-\?//p"
}

run_the_unit() {
	bash -c "$(unit_lines ExecStartPre)" 2>/dev/null
	bash -c "exec $(unit_lines ExecStart)" &
	await_sampling current/perf.data
	MAINPID=$! bash -c "$(unit_lines ExecReload)"
	await compgen -G 'current/perf.data.2*' >/dev/null
	kill $!
	wait $!
}
