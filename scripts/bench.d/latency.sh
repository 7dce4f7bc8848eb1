# Matching beside perf script on a million events, and what recording lock waits costs a workload.
# shellcheck shell=bash disable=SC2154

# perf needs tracefs mounted; this mount ends with it.
traced() {
	unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec "$@"' sh "$@"
}

# record_calls OPERATIONS [OPTION...] FILE: each operation is two system calls, so four events.
record_calls() {
	traced perf record -q -N -m 2048 -e raw_syscalls:sys_enter,raw_syscalls:sys_exit \
		"${@:2:$#-2}" -o "${!#}" -- locks dup -t 2 -n $(($1 / 2)) >/dev/null
}

for chains in '' -g; do
	file=$(shared_file "calls$chains.data" record_calls 250000 ${chains:+"$chains"})
	enter "latency$chains" lprof latency --rule syscall -i "$file"
	enter "perf-script$chains" perf script -i "$file"
	race
	speedup "latency beside perf script, 1M events${chains:+ with stacks}" \
		"latency$chains" "perf-script$chains" 10
done

measure latency-4m lprof latency --rule syscall -i "$(shared_file calls-4m.data record_calls 1000000)"
figure 'latency: peak memory, 1M events' "${peak[latency]}" MiB
figure 'latency: peak memory, 4M events' "${peak[latency-4m]}" MiB

# operations [COMMAND...]: how many the dup workload does in a second under COMMAND.
operations() {
	"$@" locks dup -t "$(nproc)" -d 1 2>&1 | awk '$2 == "operations" { print $1 / $4 }'
}

# The three take turns, so that a drift of the machine falls on all.
bare='' summed='' written=''
for ((round = 0; round < 3 * BENCH_RUNS; round++)); do
	bare+=" $(operations)"
	summed+=" $(operations lprof latency --rule lock --aggregate --)"
	written+=" $(operations traced perf record -q -N -g -o waits.data \
		-e lock:contention_begin,lock:contention_end --)"
	rm waits.data
done
bare=$(median "$bare") summed=$(median "$summed") written=$(median "$written")
figure 'latency --aggregate: throughput lost by dup' "100 - 100 * $summed / $bare" % '<=' 20
figure 'perf record -g of the same events: throughput lost' "100 - 100 * $written / $bare" %
