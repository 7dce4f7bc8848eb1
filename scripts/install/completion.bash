# shellcheck shell=bash
# Bash completion for lprof. Commands and options come from --help, each time.

_lprof_commands() {
	"$1" --help | sed -n '/^Commands:/,/^$/ s/^  \([a-z]*\) .*/\1/p'
}

# Unwrapped, so that no line of a description starts like an option.
_lprof_options() {
	ARGP_HELP_FMT=rmargin=2000 "$@" --help 2>/dev/null |
		sed -En 's/^ {2,6}(-[^ ]*( -[^ ]*)*).*/\1/p' | grep -oE -- '--[a-z0-9-]+'
}

_lprof() {
	local lprof=${1/#\~/$HOME} word=$2 words i

	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
			return 0
		fi
	done

	if ((COMP_CWORD == 1)) && [[ $word == -* ]]; then
		words=$(_lprof_options "$lprof")
	elif ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
		words=$(_lprof_commands "$lprof")
	elif [[ $word == -* ]]; then
		words=$(_lprof_options "$lprof" "${COMP_WORDS[1]}")
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

# Where nothing above matches, the word is a file name.
complete -o default -F _lprof lprof
