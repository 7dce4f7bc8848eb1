# shellcheck shell=bash
# What perf and lprof say of perf.data, in one form.

# Each prints "file function count" for the functions that have a name.
perf_counts() {
	perf report -i perf.data --stdio --no-children --no-demangle -g none -F sample,dso,sym \
		-w 12,60,400 2>/dev/null |
		awk '$1 + 0 > 0 && $4 !~ /^0x/ && $4 !~ /^0+$/ { n[$2 " " $4] += $1 }
			END { for (k in n) print k, n[k] }' | sort
}

lprof_counts() {
	lprof report --no-demangle --format json |
		jq -r '.events[0].rows[] | select(.symbol != "[unknown]") | "\(.dso) \(.symbol) \(.samples)"' |
		sort
}

# kernel_frames TOOL: without names, since a function may have several. Column widths vary by version.
kernel_frames() {
	"$1" script -i perf.data -c locks-dup | grep -vP '^\t(?!ffffffff)' |
		sed -E 's/(ffffffff[0-9a-f]{8}) .*/\1/; s/ +/ /g' >"$1.txt"
	test -s "$1.txt"
}
