# shellcheck shell=bash disable=SC2154
# lprof locks, beside lprof's own call-graph report of the same file.

record_holders() {
	record_samples 1000000 "$1" lprof record --holders
}
holders=$(shared_file holders.data record_holders)
enter locks lprof locks -i "$holders"
enter graph lprof report -g -i "$holders"
race
figure "locks on a million samples, against report -g" "${wall[locks]} / ${wall[graph]}" x '<=' 2
