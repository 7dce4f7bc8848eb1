# What the example systemd unit costs on a busy machine, and whether its memory stays flat.
# shellcheck shell=bash disable=SC2154

readonly PERIOD_S=300 WARM_S=10 STEADY_S=20 SWITCHES=200 SETTLED=20

mkdir current
# In a process group of its own, so that all of it can be ended.
setsid "$ROOT/scripts/bench.d/mixed-load" 3600 >/dev/null &
load=$!
command=$(sed -e ':a; /\\$/ { N; s/\\\n//; ba }' "$ROOT/scripts/install/lprof.service" |
	sed -n 's/^ExecStart=//p')
$command 2>said &
recorder=$!
trap 'kill -- $recorder -$load; wait' EXIT

# The nanoseconds that the recorder's threads have run, those that have ended too.
cpu_ns() {
	calc "($(cut -d ' ' -f 14,15 "/proc/$recorder/stat" | tr ' ' +)) * 1e9 / $(getconf CLK_TCK)"
}

resident_mib() {
	awk '$1 == "VmRSS:" { print $2 / 1024 }' "/proc/$recorder/status"
}

switch() {
	local before
	before=$(grep -c ' lost' said || :)
	kill -USR2 $recorder
	while (($(grep -c ' lost' said) == before)); do
		kill -0 $recorder
		sleep 0.02
	done
}

until [[ -e current/perf.data ]]; do
	kill -0 $recorder
	sleep 0.1
done
start=$(cpu_ns)
sleep $WARM_S
warm=$(cpu_ns)
sleep $STEADY_S
steady=$(cpu_ns)
switch
# A file of the unit lasts longer than this one. What comes once for each, which is loading the
# kernel's types at its start and switching at its end, is spread over that period.
rate=$(calc "($steady - $warm) / $STEADY_S")
once=$(calc "$warm - $start + $(cpu_ns) - $steady")
figure 'the example unit: share of a CPU in the recorder' \
	"($rate * ($PERIOD_S - $WARM_S) + $once) / $PERIOD_S / 1e7" % '<=' 0.5

early='' late=''
for ((count = 1; count <= SWITCHES; count++)); do
	switch
	((count <= SETTLED || count > 2 * SETTLED)) || early+=" $(resident_mib)"
	((count <= SWITCHES - SETTLED)) || late+=" $(resident_mib)"
done
figure "the example unit: memory after $SWITCHES rotations" "$(median "$late")" MiB
figure "the example unit: that beside its memory after $((2 * SETTLED))" \
	"$(median "$late") / $(median "$early")" x '<=' 1.1
