# shellcheck shell=bash

# With another boot id, the running kernel's memory is of no use to a reader.
as_of_another_boot() {
	local id offset
	id=$(</proc/sys/kernel/random/boot_id)
	offset=$(grep -abom 1 "$id" "$1" | sed -n 1p | cut -d : -f 1)
	printf xxxxxxxx | dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
}

# The magic of lprof's records, and kind 10.
has_lock_news() {
	[[ $(od -An -v -tx1 whole.data | tr -d ' \n') == *6c70726f660000000a00* ]]
}

# Leaves in start.data what a recorder had written to a pipe when it had first sent lock facts.
keep_start_of_pipe() {
	touch whole.data
	lprof record -q --holders -o - -- lock_zoo dup 100 >whole.data &
	await has_lock_news
	cp whole.data start.data
	kill $!
	wait $! || true
}

# The last 8 bytes of a recording say where the records that end it begin.
without_ending() {
	head -c "$(tail -c 8 "$1" | od -An -tu8 | tr -d ' ')" "$1"
}
