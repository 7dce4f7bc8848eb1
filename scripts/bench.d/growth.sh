# shellcheck shell=bash disable=SC2154
# How a report's time and memory grow with its input.

# The same processes come and go at both sizes, 100 samples each.
churn_stream 100000 100 >tenth.data
churn_stream 1000000 100 >whole.data
enter tenth lprof report -i tenth.data
enter whole lprof report -i whole.data
race
rm tenth.data whole.data
BENCH_RUNS=1 measure piped bash -c 'churn_stream 1000000 100 | lprof report -i -'
figure "10 times the samples, time" "${wall[whole]} / ${wall[tenth]}" x '<=' 11
figure "10 times the samples, memory" "${peak[whole]} / ${peak[tenth]}" x '<=' 1.5
figure "100 million samples and a million execs, from a file" "${peak[whole]}" MiB '<=' 200
figure "100 million samples and a million execs, from a pipe" "${peak[piped]}" MiB '<=' 200
