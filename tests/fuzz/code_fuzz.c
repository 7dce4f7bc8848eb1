/* The data-flow pass, on small kernels whose code and BTF the input damages. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/fake_kernel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fake_kernel_torment(data, size);
	return 0;
}
