# shellcheck shell=bash disable=SC2154
# Without chains perf has less to do for each sample.

record_bare() {
	record_samples 5000000 "$1" perf record
}
bare=$(shared_file bare.data record_bare)
enter bare lprof report -i "$bare"
enter perf-bare perf report --stdio --no-children -i "$bare"
race
speedup "flat report, 5 million samples without chains" bare perf-bare 30
