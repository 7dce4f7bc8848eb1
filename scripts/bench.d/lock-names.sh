# shellcheck shell=bash disable=SC2154 # scripts/bench defines wall, cpu and peak
# What naming locks adds to a recording: at its end, in bytes, and to the workload.

declare -A endings sizes throughputs

# The size of lock facts and kernel code. A piece's size stands 12 bytes after lprof's magic.
lock_bytes() {
	local offset bytes=0
	while read -r offset; do
		bytes=$((bytes + $(od -An -tu4 -N4 -j $((offset + 12)) perf.data)))
	done < <(grep -obUaP 'lprof\x00{3}[\x09\x0b]\x00' perf.data | cut -d : -f 1)
	echo "$bytes"
}

# Many kinds of lock, and the many call paths of starting programs, on every CPU.
cat >mixed <<'END'
locks all -d 1 >/dev/null &
while kill -0 $! 2>/dev/null; do ls -lR /usr/include/linux >/dev/null; done
echo "$EPOCHREALTIME" >ended
END

# ending NAME WORKLOAD OPTION...: adds the time from the workload's end to lprof's, and the bytes.
ending() {
	lprof record -q "${@:3}" -- bash "$2"
	endings[$1]+=" $(calc "$EPOCHREALTIME - $(<ended)")"
	sizes[$1]+=" $(lock_bytes)"
}

# more ARRAY NAME BASE
more() {
	local -n figures=$1
	calc "$(median "${figures[$2]}") - $(median "${figures[$3]}")"
}

# One thread: the throughput of a contended workload varies more than recording costs.
throughput() {
	throughputs[$1]+=" $("${@:2}" locks dup -t 1 -d 1 | awk '/operations/ { print $1 / $4 }')"
}

# A recording without chains names no locks, so it is the base. No page fault is in lock code.
for ((round = 0; round < BENCH_RUNS; round++)); do
	ending base mixed
	ending plain mixed --depth 2
	ending holders mixed --holders
	ending quiet mixed -e page-faults -c 100 --depth 2
done
for ((round = 0; round < 3 * BENCH_RUNS; round++)); do
	throughput bare
	throughput perf perf record -q -N -g -o perf.data --
	throughput holders lprof record -q --holders --
done

figure 'record --depth 2: time that lock names add at its end' "$(more endings plain base)" s '<=' 0.3
figure 'record --depth 2: size of lock names and code' "$(median "${sizes[plain]}") / 1024" KiB '<=' 512
figure 'record --depth 2: the same without lock samples' "$(median "${sizes[quiet]}")" B '<=' 0
figure 'record --holders: time added at its end' "$(more endings holders base)" s '<=' 2
figure 'record --holders: size of names, holders and code' "$(median "${sizes[holders]}") / 1024" KiB '<=' 2048
figure 'record --holders: slowdown beyond that of perf record -g' \
	"100 * $(more throughputs perf holders) / $(median "${throughputs[bare]}")" points '<=' 3
