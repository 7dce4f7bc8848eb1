# A diff of two million samples a side: of perf's full chains, and of lprof's at --depth 2.

# compare TITLE BASE NEW
compare() {
	enter "diff $1" lprof diff "$2" "$3"
	enter "diff --lock-parent $1" lprof diff --lock-parent "$2" "$3"
	enter "perf diff $1" perf diff "$2" "$3"
	race
	speedup "diff, 2 million samples a side, $1" "diff $1" "perf diff $1" 20
	speedup "diff --lock-parent, the same" "diff --lock-parent $1" "perf diff $1" 20
	figure '  its peak memory' "${peak[diff --lock-parent $1]}" MiB
	figure "  perf diff's" "${peak[perf diff $1]}" MiB
}

# Each side is read by itself, so a copy is as much work as a second recording.
full=$(big_recording 2)
cp "$full" copy.data
compare 'perf -g' "$full" copy.data

record_short() {
	record_samples 2000000 "$1" lprof record --depth 2
}
short=$(shared_file short.data record_short)
cp "$short" copy.data
compare 'depth 2' "$short" copy.data
