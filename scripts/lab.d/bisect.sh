# shellcheck shell=bash disable=SC2154,SC2034
# For compare-kernels: the two ways to boot less at each step of a bisect.

readonly BISECT_NOT_CLEAR=4 # from lprof diff --max-boots

# All that makes two recordings of the old kernel alike.
bisect_settings() {
	echo "kernel $(sha256sum <"${images[0]}/image" | cut -c -16)"
	echo "guest $lab_arch $lab_accel $lab_cpus CPUs $lab_memory MiB$lab_append"
	guest_script 1 | tail -n +2
}

# Prints why the kept boots will not do, or nothing. The fresh one is held to their own spread: a
# drift that an assumed spread hid would be confirmed against them, and blamed on the commit.
bisect_objection() {
	"$lab_build/lprof" diff --lock-parent --boot-noise 0 --format json -- "$reuse" "$output/check" \
		2>/dev/null | jq -r --argjson boots "$boots" '
		if .base.boots < $boots then "they have \(.base.boots) of the \($boots) boots"
		elif any(.total, .cpu_time, .throughput; . and .verdict != "unchanged")
		then "the host has drifted since then"
		else empty end'
}

# If the kept recordings are good, they become the old side, and that kernel leaves $booted.
bisect_reuse_old() {
	local objection
	compgen -G "$reuse/*.data" >/dev/null || return 0
	[[ ! -e $reuse/settings.txt ]] || bisect_settings | diff "$reuse/settings.txt" - >&2 ||
		lab_die "$reuse was recorded with another kernel, guest or command; name another folder"
	lab_say "checking the recordings in $reuse against one fresh boot"
	record_boot 0 1 "$output/check"
	objection=$(bisect_objection) ||
		lab_die "cannot compare the recordings in $reuse with a fresh one; remove that folder"
	if [[ $objection ]]; then
		lab_say "$objection, so the old kernel is recorded again"
		return
	fi
	folders[0]=$reuse booted=(1)
}

# Earlier recordings go into a folder of their own, which lprof does not read.
bisect_keep_old() {
	local earlier
	[[ ${folders[0]} != "$reuse" ]] || return 0
	mkdir -p "$reuse" || exit "$LAB_FAILED"
	if compgen -G "$reuse/*.data" >/dev/null; then
		earlier=$(mktemp -d "$reuse/drifted-XXXXXX") && mv "$reuse"/*.data "$earlier" || exit "$LAB_FAILED"
	fi
	cp "${folders[0]}"/*.data "$reuse" && bisect_settings >"$reuse/settings.txt" || exit "$LAB_FAILED"
}

# A side that will be kept gets all its boots, or every later step would stop short of a verdict.
bisect_is_clear() {
	local status=0
	[[ -z $reuse || ${folders[0]} == "$reuse" ]] || return 1
	run_diff --max-boots "$boots" &>/dev/null || status=$?
	((status != BISECT_NOT_CLEAR))
}
