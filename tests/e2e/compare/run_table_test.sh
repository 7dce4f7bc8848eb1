# shellcheck shell=bash

# What a diff of two inputs concludes, without the names of its files.
verdicts() {
	lprof diff --lock-parent --format json "$@" |
		jq -cS '{total, rows, classes, throughput, cpu_time, renames, unjudged, boot_noise} |
			walk(if type == "object" then del(.runs) else . end) |
			walk(if type == "number" then . * 1e9 | round else . end)'
}

# Prints the table $2 as the program $1 might save it.
saved_by() {
	case $1 in
	windows) printf '\xef\xbb\xbf' && sed 's/$/\r/' "$2" && printf '\r\n,,,\r\n' ;;
	quoting) sed 's/,/","/g; s/.*/"&"/' "$2" ;;
	german) sed '2,$s/,\([0-9]*\)\.\([0-9]*\),/,\1~\2,/g' "$2" | tr ',~' ';,' ;;
	tabs) sed 's/,,/,\\N,/g' "$2" | tr , '\t' ;;
	reordering) awk -F , '{ s = NR > 1 ? NR : "Note"; for (i = NF; i; i--) s = s "," (NR > 1 ? $i : toupper($i)); print s }' "$2" ;;
	sorting) head -1 "$2" && tail -n +2 "$2" | sort -t , -k 7 -s ;;
	titling) echo 'Runs; exported today' && sed '1y/_/ /' "$2" ;;
	loading-twice) cat "$2" "$2" ;;
	esac
}

# HOSTS hosts, from number $1, with two runs each. The first of 20 locks is FACTOR times as hot.
fleet() {
	awk -v first="$1" -v hosts="$2" -v factor="$3" 'BEGIN {
		srand(first)
		print "host,boot,run,lockname,symbol,samples,period,total_period"
		for (host = first; host < first + hosts; host++)
			for (lock = 0; lock < 20; lock++) {
				usual = 200 * (0.7 + 0.6 * rand()) * (lock ? 1 : factor)
				for (run = 0; run < 2; run++)
					printf "h%d,1,r%d,lock%d,f%d,%d,%d,1e7\n", host, run, lock, lock, usual, usual * 1000
			}
	}'
}
