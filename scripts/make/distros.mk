# `make test-distros` checks lprof on Debian's releases; `make test-distros RELEASES=sid` on one.

.PHONY: test-distros
test-distros:
	@scripts/test-distros $(RELEASES)
