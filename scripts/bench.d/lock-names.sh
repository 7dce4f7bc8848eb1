# shellcheck shell=bash disable=SC2154 # scripts/bench defines wall, cpu and peak
# What naming locks adds to a recording: at its end, in bytes, and to the workload.

declare -A endings sizes throughputs

# The bytes of lprof's own records, which perf dumps as "... [0xSIZE]: PERF_RECORD_EVENT_TYPE".
own_bytes() {
	local size bytes=0
	while read -r size; do
		bytes=$((bytes + size))
	done < <(perf report -D 2>/dev/null | sed -n 's/.*\[\(0x[0-9a-f]*\)\]: PERF_RECORD_EVENT_TYPE.*/\1/p')
	echo "$bytes"
}

# Many kinds of lock, and the many call paths of starting programs, on every CPU.
cat >mixed <<'END'
locks all -d 1 >/dev/null &
while kill -0 $! 2>/dev/null; do ls -lR /usr/include/linux >/dev/null; done
echo "$EPOCHREALTIME" >ended
END
cat >quiet <<'END'
end=$((SECONDS + 1))
while ((SECONDS < end)); do :; done
echo "$EPOCHREALTIME" >ended
END

# ending NAME WORKLOAD OPTION...: adds the time from the workload's end to lprof's, and the bytes.
ending() {
	lprof record -q "${@:3}" -- bash "$2"
	endings[$1]+=" $(calc "$EPOCHREALTIME - $(<ended)")"
	sizes[$1]+=" $(own_bytes)"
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

# A recording without chains names no locks, so it is the base.
for ((round = 0; round < BENCH_RUNS; round++)); do
	ending base mixed
	ending plain mixed --depth 2
	ending holders mixed --holders
	ending quiet-base quiet --all-user
	ending quiet quiet --all-user --depth 2
done
for ((round = 0; round < 3 * BENCH_RUNS; round++)); do
	throughput bare
	throughput perf perf record -q -N -g --
	throughput holders lprof record -q --holders --
done

figure 'record --depth 2: time that lock names add at its end' "$(more endings plain base)" s '<=' 0.3
figure 'record --depth 2: size of lock names and code' "$(more sizes plain base) / 1024" KiB '<=' 512
figure 'record --depth 2: the same without lock samples' "$(more sizes quiet quiet-base) / 1024" KiB '<=' 1
figure 'record --holders: time added at its end' "$(more endings holders base)" s '<=' 2
figure 'record --holders: size of names, holders and code' "$(more sizes holders base) / 1024" KiB '<=' 2048
figure 'record --holders: slowdown beyond that of perf record -g' \
	"100 * $(more throughputs perf holders) / $(median "${throughputs[bare]}")" points '<=' 3
