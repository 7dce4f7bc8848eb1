# shellcheck shell=bash disable=SC2154
# The memory of `lprof top` does not depend on how long it has watched processes come and go.

forks='while :; do /bin/true; done'
for seconds in 15 45; do
	BENCH_RUNS=1 measure "top-$seconds" lprof top --lock-parent --sort pid,symbol -d 1 \
		--iterations "$seconds" -- bash -c "$forks"
done
figure 'top under a fork storm: peak memory in 15 s' "${peak[top-15]}" MiB
figure 'top under a fork storm: peak in 45 s over that in 15 s' \
	"${peak[top-45]} / ${peak[top-15]}" x '<=' 1.1
