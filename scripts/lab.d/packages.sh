# shellcheck shell=bash disable=SC2154
# Kernels and foreign libraries from Debian's packages, which are unpacked and never installed.

# In the order of loading. Before 6.12 Debian builds them as modules.
readonly LAB_MODULES=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci
	virtio_console)
# Left in the guest's /lab/modules for tests that load a module. They depend on no other.
readonly LAB_SPARE_MODULES=(minix raid6_pq)
# Where a series is looked for if this machine's own release lacks it.
readonly LAB_RELEASES=(bullseye bookworm trixie sid)

# The Debian release that lab_apt asks, or nothing for this machine's sources.
lab_release=''

# lab_cached FOLDER COMMAND...: unless FOLDER exists, COMMAND fills a new one, its last argument.
# The folder appears whole or not at all, and one lab fills it while any others wait.
lab_cached() {
	local folder=$1
	[[ ! -d $folder ]] || return 0
	mkdir -p "${folder%/*}" || exit "$LAB_FAILED"
	(
		flock 9 && [[ ! -d $folder ]] && partial=$(mktemp -d "$folder.partial.XXXXXX") || exit
		("${@:2}" "$partial") && mv -T "$partial" "$folder"
		rm -rf "$partial"
	) 9>"$folder.lock" || true
	[[ -d $folder ]] || exit "$LAB_FAILED"
}

# A line for sources.list: $lab_release, from the mirror that this machine gets Debian from.
lab_release_source() {
	local mirror
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || lab_die "apt has no Debian mirror to get $lab_release from; give a .deb file"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $lab_release main"
}

# Runs apt-get or apt-cache. Another architecture or release gets its own state, so that the
# system's is left alone.
lab_apt() {
	local state=$lab_cache/apt-$lab_arch${lab_release:+-$lab_release}
	local options=(-o APT::Sandbox::User="$(id -un)")
	if [[ $lab_release ]] || ! lab_is_native; then
		options+=(-o "APT::Architecture=$lab_arch" -o "APT::Architectures=$lab_arch"
			-o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status"
			-o "Dir::Cache=$state" -o Debug::NoLocking=true)
		[[ -z $lab_release ]] || options+=(-o "Dir::Etc::SourceList=$state/sources.list"
			-o Dir::Etc::SourceParts=/nonexistent -o Acquire::Languages=none)
		if [[ -z $(find "$state/updated" -mtime 0 2>/dev/null) ]]; then
			mkdir -p "$state"/{lists,archives}/partial && touch "$state/status" || return
			[[ -z $lab_release ]] || lab_release_source >"$state/sources.list" || return
			apt-get "${options[@]}" -qq update >&2 && touch "$state/updated" || return
		fi
	fi
	"$1" "${options[@]}" "${@:2}"
}

lab_is_series() {
	[[ $1 =~ ^[0-9]+\.[0-9]+(-[a-z]+)?$ ]]
}

lab_newest_of_series() {
	local series=${1%%-*}
	local flavour=${1#"$series"}
	lab_apt apt-cache pkgnames linux-image- |
		grep -Ex "linux-image-${series/./\\.}(\.[0-9]+)?(-[0-9]+|\+[a-z0-9]+)?$flavour-$lab_arch" |
		sort -V | tail -n 1
}

# The package that holds the image, for a series, a meta-package or that package itself. In newer
# releases, linux-image-* only depends on a linux-binary-*.
lab_kernel_package() {
	local name=$1 next
	! lab_is_series "$name" || name=$(lab_newest_of_series "$name")
	[[ $name ]] && next=$(lab_apt apt-cache -o APT::Cache::ShowVirtuals=false depends "$name" \
		2>/dev/null) || return
	next=$(sed -En 's/^ *Depends: (linux-(image|binary)-.*)/\1/p' <<<"$next" | sed -n 1p)
	if [[ $next ]]; then
		lab_kernel_package "$next"
	else
		echo "$name"
	fi
}

lab_unpack_kernel() {
	local deb=$1 folder=$2 module images patterns=()
	for module in "${LAB_MODULES[@]}" "${LAB_SPARE_MODULES[@]}"; do
		patterns+=("*/$module.ko*")
	done
	mkdir "$folder/unpacked" "$folder/modules" || return
	# tar fails if a pattern matches nothing, and only the image is needed.
	dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$folder/unpacked" --wildcards \
		'*/vmlinuz*' "${patterns[@]}" 2>/dev/null
	mapfile -t images < <(find "$folder/unpacked" -type f -name 'vmlinuz*')
	((${#images[@]} == 1)) || lab_die "$deb is not a package with one kernel image"
	mv "${images[0]}" "$folder/image"
	find "$folder/unpacked" -name '*.ko.xz' -exec xz -d {} + -o -name '*.ko.zst' -exec zstd -qd {} +
	find "$folder/unpacked" -name '*.ko' -exec mv -t "$folder/modules" {} +
	rm -r "$folder/unpacked"
}

lab_download_kernel() {
	local package=$1 folder=$2
	lab_say "downloading $package"
	cd "$folder" || return
	lab_apt apt-get -qq download "$package" >&2 ||
		lab_die "cannot download $package; 'apt-get update' may help"
	lab_unpack_kernel ./*.deb "$folder" && rm ./*.deb
}

# lab_fetch_kernel NAME RELEASE...: takes NAME from the first release that has it.
lab_fetch_kernel() {
	local name=$1 lab_release package
	for lab_release in "${@:2}"; do
		package=$(lab_kernel_package "$name") || continue
		lab_kernel=$lab_cache/kernels/$package
		lab_cached "$lab_kernel" lab_download_kernel "$package"
		return
	done
	lab_die "'$name' is no file, and apt knows no such $lab_arch kernel;" \
		"after 'apt-get update', 'apt-cache search ^linux-image' lists them"
}

# Sets $lab_kernel to a folder with the file "image", and perhaps "modules".
lab_kernel() {
	local kernel=$1 package
	if [[ -f $kernel && $kernel == *.deb ]]; then
		package=$(dpkg-deb --field "$kernel" Architecture) || lab_die "$kernel is not a package"
		[[ $package == "$lab_arch" ]] || lab_die "$kernel is for $package; add --arch $package"
		lab_kernel=$lab_cache/kernels/$(sha256sum <"$kernel" | cut -c -16)
		lab_cached "$lab_kernel" lab_unpack_kernel "$kernel"
	elif [[ -f $kernel ]]; then
		lab_kernel=$(mktemp -d "$lab_scratch/kernel.XXXXXX")
		cp "$kernel" "$lab_kernel/image" || exit "$LAB_FAILED"
	elif [[ $kernel == */* || $kernel == *.deb ]]; then
		lab_die "$kernel is not a file"
	elif [[ $kernel == newest ]]; then
		lab_fetch_kernel "linux-image-$lab_arch" sid
	elif lab_is_series "$kernel"; then
		lab_fetch_kernel "$kernel" '' "${LAB_RELEASES[@]}"
	else
		lab_fetch_kernel "$kernel" ''
	fi
}

lab_sysroot_packages() {
	"$lab_top/scripts/deps" --list build bpf | grep -e '-dev$'
}

lab_download_sysroot() {
	local folder=$1 archives=$lab_cache/apt-$lab_arch/archives packages deb link
	lab_say "downloading the $lab_arch libraries"
	mapfile -t packages < <(lab_sysroot_packages)
	lab_apt apt-get -qq install --download-only --no-install-recommends "${packages[@]}" \
		busybox-static >&2 || lab_die "cannot download the $lab_arch libraries"
	for deb in "$archives"/*.deb; do
		dpkg-deb -x "$deb" "$folder" && rm "$deb" || return
	done
	# Absolute links would lead to this machine's files.
	find "$folder" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$folder$(readlink "$link")" "$link"
	done
}

# Prints the root of the guest architecture's libraries and headers: nothing for this machine's.
lab_sysroot() {
	lab_is_native && return
	local folder
	folder=$lab_cache/sysroot-$lab_arch-$(lab_sysroot_packages | md5sum | cut -c -8)
	lab_cached "$folder" lab_download_sysroot
	echo "$folder"
}
