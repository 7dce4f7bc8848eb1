# Folded stacks, against the first half of the usual `perf script | stackcollapse-perf.pl`.

file=$(big_recording)
measure folded lprof export --format folded -i "$file"
BENCH_RUNS=1 measure perf-script perf script -i "$file"
speedup "export --format folded, against perf script" folded perf-script 30
