# shellcheck shell=bash
# Functions for every command that a test runs through shell.h.

# await COMMAND...: waits until it succeeds. The shell exits if it never does.
await() {
	local deadline=$((SECONDS + 100))
	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "gave up waiting for: $*" >&2
			exit 1
		fi
		sleep 0.01
	done
}

# A recording has its name once sampling has begun.
await_sampling() {
	await test -e "${1:-perf.data}"
}

# await_name NAME [PID]: until that process, or the latest job, runs under the name.
await_name() {
	await grep -qx "$1" "/proc/${2:-$!}/comm"
}

has_exited() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

user_ticks() {
	sed 's/.*) //' "/proc/$1/stat" | cut -d ' ' -f 12
}

has_user_ticks() {
	(($(user_ticks "$1") >= $2))
}

# await_work PID: until it has spent a tenth of a second more in user space.
await_work() {
	await has_user_ticks "$1" $(($(user_ticks "$1") + 10))
}

# has_opened PID PREFIX: a file whose path starts so.
has_opened() {
	[[ $(find "/proc/$1/fd" -lname "$2*" 2>/dev/null) ]]
}

# Under a cap on memory and on CPU time. The sanitizers reserve terabytes, so they get their own.
capped() (
	ulimit -t 20
	if [[ $(ldd "$BUILD/lprof") == *libasan* ]]; then
		export ASAN_OPTIONS=${ASAN_OPTIONS:-}:hard_rss_limit_mb=1500
	else
		ulimit -d 500000
	fi
	exec "$@"
)
