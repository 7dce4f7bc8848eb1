# shellcheck shell=bash disable=SC2154
# The guest's files: busybox, and what was asked for, each at the path it has on this machine.

# lab_copy SOURCE PATH: the guest gets SOURCE's contents at PATH, unless it has that file already.
lab_copy() {
	local to
	to=$lab_root$(realpath -sm "$2")
	[[ ! -f $to ]] || return 0
	mkdir -p "${to%/*}" && cp -RLT --preserve=timestamps "$1" "$to" || exit "$LAB_FAILED"
	chmod -R u+w "$to"
}

lab_add_file() {
	[[ -e $1 ]] || lab_die "there is no file $1"
	lab_copy "$1" "$1"
}

# ldd cannot run another architecture's loader, so its search is repeated here.
lab_add_foreign_libraries() {
	local name folder
	for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		folder=/usr/lib/$lab_machine-linux-gnu
		[[ ! -e $lab_root$folder/$name ]] || continue
		[[ -e $lab_foreign$folder/$name ]] || folder=${folder#/usr}
		[[ -e $lab_foreign$folder/$name ]] ||
			lab_die "$1 needs $name for $lab_arch; link it statically"
		lab_copy "$lab_foreign$folder/$name" "$folder/$name"
		lab_add_foreign_libraries "$lab_foreign$folder/$name"
	done
}

lab_add_libraries() {
	local path
	if lab_is_native; then
		while read -r path; do
			lab_copy "$path" "$path"
		done < <(ldd "$1" 2>/dev/null | sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p')
	else
		path=$(readelf -l "$1" | sed -n 's/.*interpreter: \(.*\)\]/\1/p')
		[[ -z $path ]] || lab_copy "$lab_foreign$path" "$path"
		lab_add_foreign_libraries "$1"
	fi
}

lab_is_guest_elf() {
	local machine=X86-64
	[[ $lab_arch == amd64 ]] || machine=AArch64
	[[ $(readelf -h "$1" 2>/dev/null) == *Machine:*$machine* ]]
}

lab_add_interpreter() {
	local words
	read -r -a words < <(head -n 1 "$1" | cut -c 3-)
	[[ ${words[0]} != */env ]] || words=("${words[@]:1}")
	[[ ${words[0]##*/} == sh ]] || lab_add_program "${words[0]}"
}

lab_add_program() {
	local path
	path=$(type -P -- "$1") || lab_die "there is no program $1"
	path=$(realpath -s "$path")
	if [[ $(head -c 2 "$path" | tr -d '\0') == '#!' ]]; then
		lab_add_interpreter "$path"
	elif lab_is_guest_elf "$path"; then
		lab_add_libraries "$path"
	else
		lab_die "$path is not a program for $lab_arch"
	fi
	lab_copy "$path" "$path"
	ln -sf "$path" "$lab_root/lab/bin/"
}

# The program that a command starts, unless the guest has one of that name.
lab_add_command() {
	if [[ $1 == */* ]] || ! { [[ -L $lab_root/lab/bin/$1 ]] || busybox --list | grep -qxF -- "$1"; }; then
		lab_add_program "$1"
	fi
}

lab_make_root() {
	local name build busybox
	lab_root=$lab_scratch/root
	lab_foreign=$(lab_sysroot) || exit
	build=$(lab_guest_build)

	mkdir -p "$lab_root"/{dev,proc,run,sys,etc,out,lab/bin,usr/{bin,sbin,lib,lib64}} "$lab_root$PWD"
	install -d -m 1777 "$lab_root/tmp"
	ln -s usr/{bin,sbin,lib,lib64} "$lab_root"
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/false >"$lab_root/etc/passwd"
	cp "$lab_library/init" "$lab_root/init"
	for busybox in "$lab_foreign"{/usr,}/bin/busybox; do
		[[ ! -e $busybox ]] || lab_copy "$busybox" /usr/bin/busybox
	done

	for name in "$build/lprof" "$build"/workloads/*; do
		[[ ! -f $name || ! -x $name ]] || lab_add_program "$name"
	done
	for name in "${lab_programs[@]}"; do
		lab_add_program "$name"
	done
	for name in "${lab_files[@]}"; do
		lab_add_file "$name"
	done
}

# lab_pack KERNEL_FOLDER COMMAND...: writes the initramfs, uncompressed: emulators unpack slowly.
lab_pack() {
	local kernel=$1
	rm -rf "$lab_root/lab/modules"
	[[ ! -d $kernel/modules ]] || cp -R "$kernel/modules" "$lab_root/lab"
	shift
	cat >"$lab_root/lab/job" <<-END
		modules='${LAB_MODULES[*]}' limit=$lab_timeout verbose=$lab_verbose folder=${PWD@Q}
		set -- ${*@Q}
	END
	(cd "$lab_root" && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0) \
		>"$lab_scratch/initramfs" || exit "$LAB_FAILED"
}
