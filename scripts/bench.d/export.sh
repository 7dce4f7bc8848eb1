# script, and folded stacks against the first half of `perf script | stackcollapse-perf.pl`.

file=$(big_recording)
enter script lprof script -i "$file"
enter folded lprof export --format folded -i "$file"
enter perf-script perf script -i "$file"
race
speedup "script" script perf-script 8
speedup "export --format folded, against perf script" folded perf-script 30
