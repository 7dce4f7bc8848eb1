# shellcheck shell=bash disable=SC2154
# DWARF stacks: reports of a real program, and what --depth 2 saves. Debian's python3 has source
# lines once python3-dbg is installed.

python=/usr/bin/python3
job='
import json, re, time
end = time.process_time() + 2.75
while time.process_time() < end:
    rows = json.loads(json.dumps([{"id": i, "name": str(i) * 3} for i in range(2000)]))
    re.findall(r"(\d)\1", " ".join(sorted(row["name"] for row in rows)))
'
perf record -q -N -e cpu-clock -F 4000 --call-graph dwarf -o python.data -- $python -c "$job"
figure "DWARF recording of python3" "$(sample_count python.data)" samples

OUTPUT=lines.txt enter lines lprof report -i python.data --sort srcline
enter perf-lines perf report -i python.data --stdio --no-children -g none \
	--sort srcline
race
if ! grep -q 'ceval\.c:' lines.txt; then
	echo "bench: $python has no source lines; install python3-dbg" >&2
	exit 1
fi
speedup "  --sort srcline, against perf" lines perf-lines 15

enter graph lprof report -i python.data --children -g --inline
enter perf-graph perf report -i python.data --stdio --children --inline
race
speedup "  call graph with inlines, against perf" graph perf-graph 8

perf record -q -N -e cpu-clock -F 4000 --call-graph dwarf -o perf.data -- user_locks all 0.5
lprof record -q -e cpu-clock -F 4000 --call-graph dwarf --depth 2 -o ours.data -- user_locks all 0.5
figure "DWARF file at --depth 2, of perf's for as many samples" \
	"100 * $(stat -c %s ours.data) / $(sample_count ours.data) / \
		($(stat -c %s perf.data) / $(sample_count perf.data))" % '<=' 25

lprof report -i ours.data --lock-parent --locks user --format json >ours.json
figure "  user-lock samples that reach their caller" \
	"$(jq '.events[0] | 100 * (1 - .cut_off / .lock_samples)' ours.json)" % '>=' 99
