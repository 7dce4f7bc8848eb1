# shellcheck shell=bash

# A tree that is built already, with a short workload.
make_tree() {
	set -e
	mkdir -p scripts build/workloads mock
	mkdir -m 777 tmp
	cp "$ROOT"/scripts/demo{,.data,-holders.data} scripts
	cp "$BUILD/lprof" "$BUILD"/workloads/{locks,holder_rwsem} build
	ln -s /bin/true scripts/deps
	ln -s /bin/true mock/make
	printf '#!/bin/sh\nexec build/locks dup -n 1000\n' >build/workloads/locks
	printf '#!/bin/sh\nexec build/holder_rwsem write 0.2\n' >build/workloads/holder_rwsem
	chmod -R a+rx .
}
