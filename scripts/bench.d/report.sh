# shellcheck shell=bash disable=SC2154
# report and script, beside perf on the same file in the page cache.

big=$(big_recording 2)
huge=$(big_recording 5)
perf_report=(perf report --stdio --no-children)

measure lock-parent lprof report --lock-parent -i "$big"
BENCH_RUNS=1 measure perf-flat "${perf_report[@]}" -g none -i "$big"
speedup "report --lock-parent, 2 million samples" lock-parent perf-flat 20
figure "report --lock-parent, memory" "${peak["lock-parent"]}" MiB '<=' 100

measure flat lprof report -i "$huge"
BENCH_RUNS=1 measure perf-flat "${perf_report[@]}" -g none -i "$huge"
speedup "flat report, 5 million samples with chains" flat perf-flat 30

measure graph lprof report -g -i "$big"
BENCH_RUNS=1 measure perf-graph "${perf_report[@]}" -i "$big"
speedup "call-graph report" graph perf-graph 15

measure script lprof script -i "$big"
BENCH_RUNS=1 measure perf-script perf script -i "$big"
speedup "script" script perf-script 8

# Without chains perf has less to do for each sample.
record_bare() {
	record_samples 5000000 "$1" perf record
}
bare=$(shared_file bare.data record_bare)
measure bare lprof report -i "$bare"
BENCH_RUNS=1 measure perf-bare "${perf_report[@]}" -i "$bare"
speedup "flat report, 5 million samples without chains" bare perf-bare 30

# The same processes come and go at both sizes, 100 samples each.
churn_stream 100000 100 >tenth.data
churn_stream 1000000 100 >whole.data
measure tenth lprof report -i tenth.data
measure whole lprof report -i whole.data
rm tenth.data whole.data
BENCH_RUNS=1 measure piped bash -c 'churn_stream 1000000 100 | lprof report -i -'
figure "10 times the samples, time" "${wall[whole]} / ${wall[tenth]}" x '<=' 11
figure "10 times the samples, memory" "${peak[whole]} / ${peak[tenth]}" x '<=' 1.5
figure "100 million samples and a million execs, from a file" "${peak[whole]}" MiB '<=' 200
figure "100 million samples and a million execs, from a pipe" "${peak[piped]}" MiB '<=' 200
