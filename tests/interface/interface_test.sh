# shellcheck shell=bash disable=SC2016 # the wrapper expands its own arguments

# check_altered PART FILTER...: checks an lprof whose output goes through a filter.
check_altered() {
	printf '#!/bin/bash\n%q "$@" | %s\n' "$BUILD/lprof" "$(printf '%q ' "${@:2}")" >altered
	chmod +x altered
	"$ROOT/tests/interface/check" ./altered "$1"
}
