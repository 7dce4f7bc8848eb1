# shellcheck shell=bash

# A folder that an ordinary user controls, and a file beside it that only root may touch.
set_scene() {
	chmod 755 .
	mkdir user secret
	chown 65534 user
	chmod 700 secret
	echo keep >secret/file
	cp "$ROOT/tests/fixtures/format-v1.data" in.data
}

# users_link TARGET NAME
users_link() {
	ln -s "$1" "$2" && chown -h 65534 "$2"
}

# Each command that takes -o, with the path still to come.
writers() {
	echo 'lprof record -q -e cpu-clock true -o'
	printf 'lprof record -q -e cpu-clock %s true -o\n' --overwrite --switch-output
	echo 'lprof locks -e cpu-clock true -o'
	printf 'lprof export --format %s -i in.data -o\n' folded html pprof ctf runs
}

# write_with 'COMMAND -o' PATH
write_with() {
	local words
	read -ra words <<<"$1"
	if [[ $1 == *' true -o' ]]; then
		capped "${words[@]:0:${#words[@]}-2}" -o "$2" -- true
	else
		capped "${words[@]}" "$2"
	fi
}

# all_refuse PATH: each says whose link it is, and leaves the secret folder as it was.
all_refuse() {
	local command
	while read -r command; do
		if write_with "$command" "$1" 2>err || ! grep -q 'belongs to another user' err; then
			echo "$command $1: $(cat err)" >&2
			return 1
		fi
	done < <(writers)
	[[ $(ls -A secret) == file && $(cat secret/file) == keep ]]
}

# Kills a recorder as soon as it has opened its output.
kill_while_starting() {
	lprof record -q -e cpu-clock -o out/perf.data -- sleep 1 &
	await has_opened $! "$PWD/out/"
	kill -KILL $!
	wait $! || true
}
