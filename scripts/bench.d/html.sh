# shellcheck shell=bash disable=SC2154
# The HTML page of a million samples: its size, and the time to start Chromium and paint it.

"$ROOT/scripts/deps" test

# The worst case for a flame graph: hardly two samples have the same stack.
record_maze() {
	local rate seconds=1 got
	rate=$(least 50000 "$(</proc/sys/kernel/perf_event_max_sample_rate)")
	while :; do
		lprof record -g -e cpu-clock -F "$rate" -o maze.data -- \
			bash -c "maze $seconds & maze $seconds; wait" || return
		got=$(sample_count maze.data)
		((got < 1000000)) || break
		seconds=$(((seconds + 1) * 1100000 / got))
	done
	mv maze.data "$1"
}

browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync
	--disable-background-networking --disable-component-update --user-data-dir=chromium
	'--window-size=1280,2000' --screenshot=page.png)
((EUID)) || browser+=(--no-sandbox)

# page_figures TITLE RECORDING
page_figures() {
	local title
	title="HTML, $(calc "int($(sample_count "$2") / 1e5) / 10") million samples $1"
	measure export lprof export --format html -i "$2" -o page.html
	measure open "${browser[@]}" "file://$PWD/page.html"
	figure "$title: export" "${wall[export]}" s
	figure "$title: size" "$(stat -c %s page.html) / 1e6" MB '<=' 5
	figure "$title: open" "${wall[open]}" s '<=' 2
}

measure blank "${browser[@]}" about:blank
figure 'HTML: Chromium alone, which each "open" includes' "${wall[blank]}" s
page_figures 'of the mixed load' "$(big_recording)"
page_figures 'of random stacks' "$(shared_file maze.data record_maze)"
