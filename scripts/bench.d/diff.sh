# A diff of two million samples a side.
base=$(big_recording 2)
new=$(shared_file big-2-again.data record_samples 2000000)

measure lprof-diff lprof diff "$base" "$new"
measure lprof-diff-lock-parent lprof diff --lock-parent "$base" "$new"
BENCH_RUNS=1 measure perf-diff perf diff "$base" "$new"

speedup 'diff, 2 million samples a side, against perf diff' lprof-diff perf-diff 20
speedup 'diff --lock-parent, the same' lprof-diff-lock-parent perf-diff 20
figure 'diff --lock-parent: peak memory' "${peak[lprof-diff-lock-parent]}" MiB
figure 'perf diff: peak memory' "${peak[perf-diff]}" MiB
