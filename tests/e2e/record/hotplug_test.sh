# shellcheck shell=bash

readonly SWITCH=/sys/devices/system/cpu/cpu1/online

# record_across_hotplug away|back [OPTION...]: CPU 1 is away at the start, or goes and comes back.
record_across_hotplug() {
	trap 'echo 1 >$SWITCH' EXIT
	[[ $1 != away ]] || echo 0 >$SWITCH
	lprof record -F 199 "${@:2}" -- sh -c "echo 0 >$SWITCH; echo 1 >$SWITCH; taskset -c 1 crowd busy after 1"
	lprof report --sort cpu --comms after --format json
}
