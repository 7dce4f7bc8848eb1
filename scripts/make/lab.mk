# `make test-kernels` runs live tests in QEMU; `make test-kernels KERNELS=6.12` on one kernel.

.PHONY: test-kernels
test-kernels:
	+@BUILD=$(BUILD) scripts/test-kernels $(KERNELS)
