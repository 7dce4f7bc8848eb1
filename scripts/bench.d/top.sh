# shellcheck shell=bash disable=SC2154
# The memory of `lprof top` does not depend on how long it has watched processes come and go.

forks='while :; do /bin/true; done'
for seconds in 10 30; do
	BENCH_RUNS=1 measure "top-$seconds" lprof top --lock-parent --sort pid,symbol -d 1 \
		--iterations "$seconds" -- bash -c "$forks"
done
figure 'top under a fork storm: peak memory in 10 s' "${peak[top-10]}" MiB
figure 'top under a fork storm: peak in 30 s over that in 10 s' \
	"${peak[top-30]} / ${peak[top-10]}" x '<=' 1.1
