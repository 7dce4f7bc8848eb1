# shellcheck shell=bash

# holders_of LOCK: from the JSON of lprof locks, its holders in order, each with what it was doing.
holders_of() {
	jq -r --arg lock "$1" '.locks[] | select(.lockname == $lock) | .holders[] |
		"\(.symbol): \([.doing[].symbol] | join(" "))"'
}

# sift held|free: records only the samples at which a lone thread's file_lock is so. Prints how many
# of them lprof says hold it, and how many there are outside the lock's own code. A thread that got
# little CPU time runs again for longer.
sift() {
	local seconds
	for seconds in 0.5 3 12; do
		lprof record --holders -o "$1.data" -- \
			lock_word "$1" file_lock "SOLO=1 holder_spin cloexec $seconds" >"$1.out" &&
			lprof locks -i "$1.data" --comms holder --format json >"$1.json" || return
		jq -e '.samples - .lock_samples < 100' "$1.json" >/dev/null || break
	done
	jq -r '[.locks[] | select(.lockname == "files_struct.file_lock")] as $lock |
		"\([$lock[].holders[].samples] | add // 0) \(.samples - .lock_samples)"' "$1.json"
}

# After sift: every address that lprof found for file_lock is the one that the kernel had.
address_is_true() {
	local keep
	for keep in held free; do
		jq -r '.locks[] | select(.lockname == "files_struct.file_lock") |
			"address: \(.hottest_instances[].address)"' $keep.json | tee -a found |
			{ ! grep -vxFf $keep.out; } || return
	done
	test -s found
}
