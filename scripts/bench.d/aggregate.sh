# What counting each write of `dd bs=1` in the kernel costs, beside writing each and bpftrace.
# shellcheck shell=bash disable=SC2154

readonly WRITES=2000000 EVENT=syscalls:sys_enter_write

# bpftrace needs tracefs mounted; this mount ends with it.
traced() {
	unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec "$@"' sh "$@"
}

# The CPU time of dd alone goes to a file, so that no tracer's start-up counts.
copy="$(type -P time) -f %U+%S -o seconds $(type -P dd) if=/dev/zero of=/dev/null bs=1"
copy+=" count=$WRITES status=none"

# nanoseconds [TRACER...]: for each read and write.
nanoseconds() {
	rm -f seconds
	"$@" >/dev/null 2>errors || {
		cat errors >&2
		return 1
	}
	calc "($(<seconds)) * 1e9 / $WRITES"
}

bare='' written='' counted='' bpftrace=''
# shellcheck disable=SC2086
for ((round = 0; round < 2 * BENCH_RUNS + 1; round++)); do
	bare+=" $(nanoseconds $copy)"
	written+=" $(nanoseconds lprof record -e $EVENT -m 32M -o written.data -- $copy)"
	counted+=" $(nanoseconds lprof record -e $EVENT --aggregate -o counted.data -- $copy)"
	bpftrace+=" $(nanoseconds traced bpftrace -e "tracepoint:$EVENT { @[tid] = count(); }" -c "$copy")"
	rm -f ./*.old
done
bare=$(median "$bare")
written=$(calc "$(median "$written") - $bare")
counted=$(calc "$(median "$counted") - $bare")
bpftrace=$(calc "$(median "$bpftrace") - $bare")
figure 'record --aggregate: time added to each write' "$counted" ns
figure 'record --aggregate: that beside writing each event' "100 * $counted / $written" % '<=' 60
figure "record --aggregate: that beside bpftrace's count()" "100 * $counted / $bpftrace" % '<=' 100

# A recording of a command that writes nothing holds the symbols alone.
lprof record -q -e $EVENT --aggregate -o symbols.data -- true
symbols=$(stat -c %s symbols.data)
figure 'record --aggregate: its file beyond the symbols is smaller by' \
	"($(stat -c %s written.data) - $symbols) / ($(stat -c %s counted.data) - $symbols)" x '>=' 100
