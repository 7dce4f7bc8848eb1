# shellcheck shell=bash disable=SC2154 # scripts/bench defines wall, cpu and peak
# What recording costs: to start, in CPU time, to the workload, and in bytes.

rate=20000

enter 'lprof record true' lprof record -g --depth 2 -- true
enter 'perf record true' perf record -N -g -- true
race
speedup 'record -g --depth 2 -- true, against perf' 'lprof record true' 'perf record true' 4

declare -A throughputs recorder_cpu

# One thread: the throughput of a contended workload varies more than recording costs.
cat >workload <<'END'
TIMEFORMAT='%3U + %3S'
{ time locks "$1" -t 1 -d 1; } 2>inner
END

# run NAME MODE [RECORDER...]: one second of the workload. Adds to throughputs[NAME], and to
# recorder_cpu[NAME] the CPU time of the whole command less that of the workload.
run() {
	local name=$1 mode=$2 TIMEFORMAT='%3U + %3S'
	shift 2
	rm -f perf.data
	{ time "$@" bash workload "$mode" >result 2>&1; } 2>outer
	throughputs[$name]+=" $(awk '/operations/ { sum += $1 / $4 } END { print sum }' result)"
	recorder_cpu[$name]+=" $(calc "$(<outer) - ($(<inner))")"
}

# slowdown NAME BASE: in percent.
slowdown() {
	calc "100 * (1 - $(median "${throughputs[$1]}") / $(median "${throughputs[$2]}"))"
}

# spread NAME BASE: the interquartile range of a slowdown, in points.
spread() {
	local runs=${throughputs[$1]}
	calc "100 * ($(quantile 0.75 "$runs") - $(quantile 0.25 "$runs")) / $(median "${throughputs[$2]}")"
}

# The mean size of a SAMPLE record. perf dumps each as "... [0xSIZE]: PERF_RECORD_SAMPLE".
sample_bytes() {
	local count size bytes=0 samples=0
	while read -r count size; do
		bytes=$((bytes + count * size)) samples=$((samples + count))
	done < <(perf report -D 2>/dev/null | sed -n 's/.*\[\(0x[0-9a-f]*\)\]: PERF_RECORD_SAMPLE.*/\1/p' |
		sort | uniq -c)
	calc "$bytes / $samples"
}

# The variants take turns, so that a drift in the machine's speed meets them all.
lost=0
for ((round = 0; round < 4 * BENCH_RUNS; round++)); do
	run bare dup
	run perf dup perf record -q -N -F "$rate" -g --
	run lprof dup lprof record -q -F "$rate" -g --depth 2 --
	lost=$((lost + $(lprof report --format json 2>/dev/null | jq .lost)))
done
for ((round = 0; round < 2 * BENCH_RUNS - 1; round++)); do
	run deep-bare deep
	run deep-none deep lprof record -q -F "$rate" --
	run deep-full deep lprof record -q -F "$rate" -g --
	((round)) || full_bytes=$(sample_bytes)
	run deep-2 deep lprof record -q -F "$rate" --depth 2 --
	((round)) || trimmed_bytes=$(sample_bytes)
done

figure 'record at 20 kHz: CPU time of the recorder, against perf' \
	"1000 * $(median "${recorder_cpu[lprof]}")" ms '<=' "$(calc "int(1000 * $(median "${recorder_cpu[perf]}"))")"
figure 'record at 20 kHz: slowdown of the workload, against perf' \
	"$(slowdown lprof bare)" % '<=' "$(printf %.2f "$(slowdown perf bare)")"
figure "  interquartile range of perf's runs" "$(spread perf bare)" %
figure 'record at 20 kHz: records lost' "$lost" '' '<=' 0
figure '60 frames deep: sample bytes of --depth 2, as a share of -g' \
	"100 * $trimmed_bytes / $full_bytes" % '<=' 20
figure '60 frames deep at 20 kHz: slowdown without chains' "$(slowdown deep-none deep-bare)" %
figure '60 frames deep at 20 kHz: slowdown with --depth 2' "$(slowdown deep-2 deep-bare)" %
figure '60 frames deep at 20 kHz: slowdown with -g' "$(slowdown deep-full deep-bare)" %

rate=$(least 50000 "$(</proc/sys/kernel/perf_event_max_sample_rate)")
threads=$(nproc)
lprof record -q -z --depth 2 -F "$rate" -- \
	locks all -t "$threads" -d "$(calc "1.3e6 / $rate / $threads")" >/dev/null
samples=$(lprof report --format json 2>/dev/null | jq .samples)
figure "record -z --depth 2: bytes a sample, of $samples" "$(stat -c %s perf.data) / $samples" B '<=' 20
