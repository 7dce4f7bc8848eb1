# shellcheck shell=bash
# A machine with CPUs 0 to 255 of two kinds, of which 100 and 101 are offline.

make_machine() {
	set -e
	cc -D_GNU_SOURCE -shared -fPIC -o pmu.so "$ROOT/tests/fixtures/fake_pmu.c" -ldl
	echo 0-99,102-255 >online
	for kind in 0 1; do
		mkdir -p devices/armv8_$kind
		echo $((8 + kind)) >devices/armv8_$kind/type
		seq -s, $kind 2 255 >devices/armv8_$kind/cpus
	done
	mkdir devices/armv8_0/{events,format}
	echo config:0-15 >devices/armv8_0/format/event
	echo event=0x11 >devices/armv8_0/events/cpu_cycles
	echo event=0x12 >devices/armv8_0/events/counted_only
}

# The depth that a recording asks for, on a machine with these clocks.
reserve_with_clocks() {
	local file=/sys/devices/system/clocksource/clocksource0/available_clocksource
	echo "$1" >clocks
	# shellcheck disable=SC2016
	unshare -m sh -c 'mount --bind clocks "$0" && exec "$@"' $file lprof record -q --depth 2 "${@:2}" true
	perf evlist -v | grep -o 'sample_max_stack: [0-9]*'
}

# on_machine MODE COMMAND...: fake_pmu.c describes the modes.
on_machine() {
	unshare -m sh -c 'mount --bind online /sys/devices/system/cpu/online &&
		mount --bind devices /sys/bus/event_source/devices && exec "$@"' - \
		env FAKE_PMU="$1" LD_PRELOAD=./pmu.so \
		ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" "${@:2}"
}
