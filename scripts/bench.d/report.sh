# shellcheck shell=bash disable=SC2154
# report, beside perf and the bare loop on the same file in the page cache.

big=$(big_recording 2)
huge=$(big_recording 5)
perf_report=(perf report --stdio --no-children)

enter lock-parent lprof report --lock-parent -i "$big"
enter perf-flat "${perf_report[@]}" -g none -i "$big"
enter limit bare_loop "$big"
enter graph lprof report -g -i "$big"
enter perf-graph "${perf_report[@]}" -i "$big"
race
speedup "report --lock-parent, 2 million samples" lock-parent perf-flat 20
speedup "  the limit: a loop that only hashes each address" limit perf-flat
figure "report --lock-parent, memory" "${peak["lock-parent"]}" MiB '<=' 100
speedup "report -g, 2 million samples" graph perf-graph 25

enter lock-parent lprof report --lock-parent -i "$huge"
enter flat lprof report -i "$huge"
enter perf-flat "${perf_report[@]}" -g none -i "$huge"
enter limit bare_loop "$huge"
race
speedup "report --lock-parent, 5 million samples" lock-parent perf-flat 30
speedup "flat report, 5 million samples with chains" flat perf-flat 30
speedup "  the limit" limit perf-flat

enter one-thread lprof report --lock-parent --jobs 1 "$big" "$big" "$big" "$big"
enter all-threads lprof report --lock-parent "$big" "$big" "$big" "$big"
race
speedup "report of four recordings, against --jobs 1" all-threads one-thread

perf record -q -a -g -e cpu-clock -o small.data -- locks --duration 0.1 >/dev/null
measure small lprof report --lock-parent -i small.data
figure "report --lock-parent of a tenth of a second" "1000 * ${wall[small]}" ms
