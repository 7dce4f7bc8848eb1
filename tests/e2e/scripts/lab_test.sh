# shellcheck shell=bash

# Nothing is booted, built or installed.
mock_tools() {
	mkdir mock
	ln -s /bin/true mock/make
	ln -s "$ROOT/tests/fixtures/fake-qemu" "mock/qemu-system-$(uname -m)"
	printf '#!/bin/sh\necho installed\n' >mock/dpkg-query
	chmod +x mock/dpkg-query
}

# image.deb holds the kernel "bad", and headers.deb none.
make_packages() {
	set -e
	mkdir -p tree/{DEBIAN,boot}
	chmod -R 755 tree
	printf 'Package: linux-image\nVersion: 1\nArchitecture: %s\n' \
		"$(dpkg --print-architecture)" >tree/DEBIAN/control
	dpkg-deb -b tree headers.deb
	cp bad tree/boot/vmlinuz-1
	dpkg-deb -b tree image.deb
}
