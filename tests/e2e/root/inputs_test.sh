# shellcheck shell=bash

as_user() {
	setpriv --reuid 65533 --regid 65533 --clear-groups "$@"
}

# build_spinner NAME [CC_OPTION...]: ./prog spins in a function of that name.
build_spinner() {
	chmod 755 .
	echo "__attribute__((noinline)) void $1(void) { for (volatile long i = 0; i < 30000000; i++); }
	      int main(void) { $1(); }" >prog.c
	cc -O1 "${@:2}" -o prog prog.c
}

record_prog() {
	capped lprof record -q -e cpu-clock -- setpriv --reuid 65533 --regid 65533 --clear-groups "$@"
}

# jit_with link|copy FILE: records a user's JIT whose map is, or leads to, that file.
jit_with() {
	chmod 755 .
	cp "$BUILD/workloads/false_jit" .
	record_prog ./false_jit "$1" "$PWD/$2" >pid
	capped lprof report 2>&1
	rm -f "/tmp/perf-$(cat pid).map"
}

# Each part of the name refers twice to the part before it.
doubling_parts() {
	local digits=({0..9} {A..Z}) k id
	for ((k = $1; k < $1 + 40; k++)); do
		id=${digits[k % 36]}
		((k < 36)) || id=${digits[k / 36]}$id
		printf 'S0_IS%s_S%s_E' "$id" "$id"
	done
}

with_sparse_debug_file() {
	build_spinner spin -g -Wl,--build-id=none
	objcopy --only-keep-debug prog prog.debug
	objcopy --strip-all --add-gnu-debuglink=prog.debug prog
	truncate -s "$1" prog.debug
}

# The size of a section is at byte 32 of its header.
with_sparse_section() {
	local table index
	build_spinner spin
	table=$(readelf -h prog | awk '/Start of section headers/ { print $5 }')
	index=$(readelf -SW prog | sed -n "s/^ *\[ *\([0-9]*\)\] $1 .*/\1/p")
	printf '\0\0\0\300\0\0\0\0' | dd of=prog bs=1 seek=$((table + 64 * index + 32)) conv=notrunc status=none
	truncate -s 8G prog
}

# A user's program whose debug information says that its source is the file $1.
with_source() {
	chmod 755 .
	printf '#line 1 "%s"\nint main(void) { for (volatile long i = 0; i < 30000000; i++); }\n' \
		"$PWD/$1" | cc -g -xc -o prog -
	chown 65533 prog
	record_prog ./prog
	capped lprof report --sort srcline
	capped lprof annotate main
}

# The program is overwritten in place after top has named one of its functions.
overwrite_under_top() {
	echo 'char pad[200000] = { 1 };
	      __attribute__((noinline)) void first(void) { for (volatile long i = 0; i < 50000000; i++); }
	      __attribute__((noinline)) void second(void) { for (volatile int i = 0; i < 50000000; i++); }
	      int main(int argc, char **argv) { argc > 1 ? second() : first(); }' | cc -O1 -xc -o prog -
	capped lprof top -e cpu-clock -d 0.2 -- sh -c './prog; until grep -q first shown; do sleep 0.05; done
		./prog 2; cp /bin/true prog' >shown
	cat shown
}

# Copies of the parent's mappings in its exited children would take over 2 GB.
record_forking_mapper() {
	cc -O1 -xc -o prog - <<-'END'
		#include <fcntl.h>
		#include <sys/mman.h>
		#include <sys/wait.h>
		#include <unistd.h>
		int main(void) {
			int fd = open("prog", O_RDONLY);
			char *room = mmap(0, 50000 * 8192L, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			for (long i = 0; i < 50000; i++) {
				mmap(room + i * 8192, 4096, PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0);
				munmap(room + i * 8192, 8192);
			}
			for (int i = 0; i < 1500; i++) {
				if (!fork())
					_exit(!mmap(0, 4096, PROT_EXEC, MAP_PRIVATE, fd, 0));
				wait(0);
			}
		}
	END
	capped lprof record -q -e cpu-clock -F 99 -m 2048 -- ./prog
}
