# shellcheck shell=bash

# threads_at_kallsyms OPTION...: the threads that a report has while it reads its kallsyms.
threads_at_kallsyms() {
	rm -f fifo && mkfifo fifo
	lprof report --kallsyms fifo "$@" >/dev/null 2>&1 &
	exec 3>fifo
	find "/proc/$!/task" -mindepth 1 -maxdepth 1 | wc -l
	exec 3>&-
	wait $! || true
}
