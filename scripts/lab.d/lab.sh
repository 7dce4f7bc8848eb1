# shellcheck shell=bash
# The kernel lab as a library. Scripts source this file, and then, in this order:
#
#   lab_option "$@"            for each option that is not their own
#   lab_make TARGET...         installs what is missing, and builds lprof for the guest
#   lab_start                  once; it makes the guest's files from the options
#   lab_add_program PATH       and lab_add_file PATH, for whatever else the guest needs
#   lab_kernel KERNEL          sets $lab_kernel to the folder that holds it unpacked
#   lab_run FOLDER OUT CMD...  boots that kernel; returns CMD's status, or $LAB_FAILED

# As for timeout(1), and what makes `git bisect run` skip a commit.
readonly LAB_FAILED=125

lab_library=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
lab_top=$(realpath "$lab_library/../..")
lab_build=$(cd "$lab_top" && realpath -m "${BUILD:-build}")
lab_cache=$(realpath -m "${LPROF_LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lprof/lab}")

lab_say() {
	echo "${0##*/}: $*" >&2
}

lab_die() {
	lab_say "$@"
	exit "$LAB_FAILED"
}

lab_usage_error() {
	lab_say "$*; see --help"
	exit 2
}

# Sets $lab_arch to Debian's name, and $lab_machine to QEMU's and the compilers'.
lab_set_arch() {
	case $1 in
	amd64 | x86_64 | x86-64) lab_arch=amd64 lab_machine=x86_64 ;;
	arm64 | aarch64) lab_arch=arm64 lab_machine=aarch64 ;;
	*) lab_usage_error "the lab knows amd64 and arm64, not '$1'" ;;
	esac
}

lab_is_native() {
	[[ $lab_machine == "$(uname -m)" ]]
}

lab_set_arch "$(uname -m)"
lab_cpus=2 lab_memory=1024 lab_timeout=600 lab_attempts=3
lab_accel=tcg,thread=multi lab_verbose='' lab_append=''
lab_programs=() lab_files=()

# shellcheck source=scripts/lab.d/packages.sh
. "$lab_library/packages.sh"
# shellcheck source=scripts/lab.d/guest.sh
. "$lab_library/guest.sh"
# shellcheck source=scripts/lab.d/boot.sh
. "$lab_library/boot.sh"

# The calling script's opening comment, then what all have in common.
lab_help() {
	sed -n '2,/^set /s/^# \?//p' "$0"
	cat <<-'END'

		A kernel is an image, a .deb file, a Debian package's name, a series such as 5.10, 6.12 or
		6.12-rt, which stands for Debian's latest of it, or "newest", the kernel of Debian unstable.
		Packages are downloaded once, into $LPROF_LAB_CACHE (by default ~/.cache/lprof/lab), and
		never installed.

		Guest options:
		  --program NAME     add a program and its libraries, on the guest's PATH
		  --file PATH        add a file or folder, at the same path
		  --arch ARCH        amd64 or arm64 (default: this machine's)
		  --cpus N           default 2
		  --memory MIB       default 1024
		  --kvm              use KVM instead of software emulation
		  --one-thread       emulate all CPUs in turn: slower, but safe while the kernel patches itself
		  --append TEXT      add to the kernel's command line
		  --timeout SECONDS  for the command (default 600)
		  --attempts N       boots to try before giving up (default 3)
		  -v, --verbose      show the guest's console as it runs
	END
}

lab_need_value() {
	(($# > 1)) || lab_usage_error "$1 needs a value"
}

lab_need_count() {
	lab_need_value "$@"
	[[ $2 =~ ^[1-9][0-9]{0,6}$ ]] || lab_usage_error "$1 takes a positive number, not '$2'"
}

# Takes the first option of "$@", and sets $lab_taken to the number of words in it.
# shellcheck disable=SC2034
lab_option() {
	lab_taken=2
	case $1 in
	--cpus | --memory | --timeout | --attempts)
		lab_need_count "$@"
		printf -v "lab_${1#--}" %s "$2"
		;;
	--program) lab_need_value "$@" && lab_programs+=("$2") ;;
	--file) lab_need_value "$@" && lab_files+=("$2") ;;
	--arch) lab_need_value "$@" && lab_set_arch "$2" ;;
	--append) lab_need_value "$@" && lab_append+=" $2" ;;
	--kvm) lab_accel=kvm lab_taken=1 ;;
	--one-thread) lab_accel=tcg,thread=single lab_taken=1 ;;
	-v | --verbose) lab_verbose=1 lab_taken=1 ;;
	-h | --help)
		lab_help
		exit
		;;
	*) lab_usage_error "unknown option '$1'" ;;
	esac
}

# Where the programs for the guest's architecture are built.
lab_guest_build() {
	lab_is_native && echo "$lab_build" || echo "$lab_build/$lab_arch"
}

# Builds make targets for this machine.
lab_make_native() {
	"$lab_top/scripts/deps" build lab || exit "$LAB_FAILED"
	make -s -j"$(nproc)" --no-print-directory -C "$lab_top" "$@" >&2 || lab_die "cannot build lprof"
}

# Builds make targets for the guest.
lab_make() {
	local sysroot search
	if lab_is_native; then
		lab_make_native "$@"
		return
	fi
	"$lab_top/scripts/deps" cross || exit "$LAB_FAILED"
	sysroot=$(lab_sysroot) || exit
	search=$sysroot/usr/lib/$lab_machine-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig
	lab_make_native "BUILD=${BUILD:-build}/$lab_arch" \
		"CC=$lab_machine-linux-gnu-gcc --sysroot=$sysroot" \
		"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$search pkg-config" "$@"
}

lab_clean_up() {
	local job
	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || true
	done
	rm -rf "$lab_scratch"
}

lab_start() {
	if [[ $lab_accel == kvm ]] && ! { lab_is_native && [[ -w /dev/kvm ]]; }; then
		lab_die "--kvm needs a guest of this machine's architecture, and access to /dev/kvm"
	fi
	lab_scratch=$(mktemp -d -t lprof-lab.XXXXXX)
	trap lab_clean_up EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM
	lab_make_root
}
